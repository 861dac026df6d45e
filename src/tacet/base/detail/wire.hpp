#pragma once

// The one encoding of values as bytes: variable-length integers, and fields in their listed order. It
// covers integers, enums, floating point, strings, standard containers, optionals, variants, tuples, empty
// structs and anything with TACET_FIELDS. Equal values give equal bytes, on every platform.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tacet/base/fields.hpp"

namespace tacet::wire {

using Bytes = std::vector<std::byte>;

// Throws PeerError.
[[noreturn]] void throw_malformed(const char* cause);

inline void put_number(Bytes& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<std::byte>(number | 0x80));
  out.push_back(static_cast<std::byte>(number));
}

// Bytes that may come from anyone: every read is checked.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::uint64_t number() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint64_t>(take(1)[0]);
      if (shift == 63 && byte > 1) break;
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
    throw_malformed("a number is too long");
  }

  // A number of items to follow. Each takes a byte at least, so a false count cannot reserve much memory.
  std::size_t count() {
    const std::uint64_t count = number();
    if (count > rest_.size()) throw_malformed("it is shorter than it claims");
    return count;
  }

  std::span<const std::byte> take(std::size_t size) {
    if (size > rest_.size()) throw_malformed("it ends too soon");
    const auto taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  std::span<const std::byte> rest() const { return rest_; }

 private:
  std::span<const std::byte> rest_;
};

namespace detail {

template <class T>
concept ByteString = Container<T> && !TupleLike<T> && requires(T& text) { text.data(); } &&
                     sizeof(typename T::value_type) == 1 && std::is_scalar_v<typename T::value_type>;

template <class T>
using SameSizeUnsigned = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
T read_integer(Reader& in) {
  const std::uint64_t raw = in.number();
  if constexpr (std::is_signed_v<T>) {
    const auto number = static_cast<std::int64_t>((raw >> 1) ^ -(raw & 1));
    if (static_cast<T>(number) == number) return static_cast<T>(number);
  } else {
    if (static_cast<std::uint64_t>(static_cast<T>(raw)) == raw) return static_cast<T>(raw);
  }
  throw_malformed("a number is out of range");
}

template <class V, std::size_t... I>
void choose_alternative(V& value, std::uint64_t index, std::index_sequence<I...> /*all*/) {
  if (index >= sizeof...(I)) throw_malformed("its kind is unknown");
  ((index == I ? void(value.template emplace<I>()) : void()), ...);
}

}  // namespace detail

template <class T>
concept EncodesItself = requires(T& value, Bytes& out, Reader& in) {
  value.save(out);
  value.load(in);
};

// Appends `value` to `out`.
template <class T>
void encode(Bytes& out, const T& value) {
  const auto each = [&](const auto&... parts) { (encode(out, parts), ...); };
  if constexpr (HasFields<T>) {
    std::apply(each, value.fields());
  } else if constexpr (EncodesItself<T>) {
    value.save(out);
  } else if constexpr (std::is_enum_v<T>) {
    each(static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    put_number(out, std::bit_cast<detail::SameSizeUnsigned<T>>(value));
  } else if constexpr (std::is_signed_v<T>) {
    put_number(out, (static_cast<std::uint64_t>(value) << 1) ^ (value < 0 ? ~std::uint64_t{0} : 0));
  } else if constexpr (std::is_unsigned_v<T>) {
    put_number(out, value);
  } else if constexpr (TupleLike<T>) {
    std::apply(each, value);
  } else if constexpr (detail::ByteString<T>) {
    const auto bytes = std::as_bytes(std::span(value.data(), value.size()));
    put_number(out, bytes.size());
    out.insert(out.end(), bytes.begin(), bytes.end());
  } else if constexpr (Container<T>) {
    put_number(out, value.size());
    for (const typename T::value_type& item : value) each(item);
  } else if constexpr (Optional<T>) {
    each(value.has_value());
    if (value) each(*value);
  } else if constexpr (Variant<T>) {
    put_number(out, value.index());
    std::visit(each, value);
  } else {
    static_assert(std::is_empty_v<T>, "list this type's members with TACET_FIELDS");
  }
}

template <class T>
void decode(Reader& in, T& value);

namespace detail {

template <class T>
void decode_items(Reader& in, T& items) {
  items.clear();
  for (std::size_t left = in.count(); left > 0; --left) {
    if constexpr (requires { typename T::mapped_type; }) {
      typename T::key_type key{};
      decode(in, key);
      decode(in, items[key]);
    } else {
      typename T::value_type item{};
      decode(in, item);
      items.insert(items.end(), std::move(item));
    }
  }
}

}  // namespace detail

// Reads into `value`, or throws PeerError. An enum is not checked against its enumerators.
template <class T>
void decode(Reader& in, T& value) {
  const auto each = [&](auto&... parts) { (decode(in, parts), ...); };
  if constexpr (HasFields<T>) {
    std::apply(each, value.fields());
  } else if constexpr (EncodesItself<T>) {
    value.load(in);
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(detail::read_integer<std::underlying_type_t<T>>(in));
  } else if constexpr (std::is_floating_point_v<T>) {
    value = std::bit_cast<T>(detail::read_integer<detail::SameSizeUnsigned<T>>(in));
  } else if constexpr (std::is_integral_v<T>) {
    value = detail::read_integer<T>(in);
  } else if constexpr (TupleLike<T>) {
    std::apply(each, value);
  } else if constexpr (detail::ByteString<T>) {
    const auto bytes = in.take(in.count());
    const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
    value = T(first, first + bytes.size());
  } else if constexpr (Container<T>) {
    detail::decode_items(in, value);
  } else if constexpr (Optional<T>) {
    value.reset();
    if (detail::read_integer<bool>(in)) each(value.emplace(typename T::value_type{}));
  } else if constexpr (Variant<T>) {
    detail::choose_alternative(value, in.number(), std::make_index_sequence<std::variant_size_v<T>>());
    std::visit(each, value);
  } else {
    static_assert(std::is_empty_v<T>, "list this type's members with TACET_FIELDS");
  }
}

template <class T>
Bytes to_bytes(const T& value) {
  Bytes bytes;
  encode(bytes, value);
  return bytes;
}

// Reads a value that fills `bytes` exactly.
template <class T>
T from_bytes(std::span<const std::byte> bytes) {
  Reader in(bytes);
  T value{};
  decode(in, value);
  if (!in.rest().empty()) throw_malformed("it has bytes left over");
  return value;
}

}  // namespace tacet::wire
