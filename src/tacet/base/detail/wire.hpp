#pragma once

// The one encoding of values as bytes: variable-length integers, and fields in their listed order. It
// covers integers, enums, floating point, strings, arrays, standard containers and their adaptors, bitsets,
// durations, optionals, variants, tuples, empty structs and anything with TACET_FIELDS. Equal values give
// equal bytes, on every platform.

#include <algorithm>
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

  // The same for empty structs, which take no bytes.
  std::size_t count_of_empty() {
    const std::uint64_t count = number();
    if (count > std::max<std::size_t>(rest_.size(), 4096)) throw_malformed("it holds over 4096 empty items");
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

void put_sorted(Bytes& out, std::vector<Bytes> items);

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

template <class T>
void encode(Bytes& out, const T& value);
template <class T>
void decode(Reader& in, T& value);

namespace detail {

template <class T>
void encode_items(Bytes& out, const T& items) {
  put_number(out, items.size());
  if constexpr (ByteString<T>) {
    const auto bytes = std::as_bytes(std::span(items.data(), items.size()));
    out.insert(out.end(), bytes.begin(), bytes.end());
  } else if constexpr (UnorderedContainer<T>) {
    std::vector<Bytes> encoded;
    encoded.reserve(items.size());
    for (const auto& item : items) encode(encoded.emplace_back(), item);
    put_sorted(out, std::move(encoded));
  } else {
    for (const typename T::value_type& item : items) encode(out, item);
  }
}

// Eight bits to a byte, from the lowest.
template <class T>
void encode_bits(Bytes& out, const T& bits) {
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (i % 8 == 0) out.emplace_back();
    if (bits[i]) out.back() |= std::byte{1} << (i % 8);
  }
}

template <class T>
void decode_bits(Reader& in, T& bits) {
  const auto bytes = in.take((bits.size() + 7) / 8);
  for (std::size_t i = 0; i < 8 * bytes.size(); ++i) {
    const bool set = (bytes[i / 8] >> (i % 8) & std::byte{1}) != std::byte{0};
    if (i < bits.size()) {
      bits[i] = set;
    } else if (set) {
      throw_malformed("a bit is out of range");
    }
  }
}

template <class T>
void decode_items(Reader& in, T& items) {
  using Item = typename T::value_type;
  if constexpr (UnorderedContainer<T>) {
    // With new buckets, the order of the items depends on the bytes alone.
    items = T(0, items.hash_function(), items.key_eq());
  } else {
    items.clear();
  }
  for (std::size_t left = std::is_empty_v<Item> ? in.count_of_empty() : in.count(); left > 0; --left) {
    if constexpr (MapLike<T>) {
      typename T::key_type key{};
      decode(in, key);
      if constexpr (requires { items[key]; }) {
        decode(in, items[key]);
      } else {
        decode(in, items.emplace_hint(items.end(), std::move(key), typename T::mapped_type{})->second);
      }
    } else {
      Item item{};
      decode(in, item);
      items.insert(items.end(), std::move(item));
    }
  }
}

template <class T>
void decode_adaptor(Reader& in, T& adaptor) {
  using Inside = tacet::detail::Inside<T>;
  auto& items = Inside::items(adaptor);
  decode(in, items);
  if constexpr (PriorityQueueLike<T>) {
    if (!std::is_heap(items.begin(), items.end(), Inside::order(adaptor)))
      throw_malformed("a priority queue is out of order");
  }
}

}  // namespace detail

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
  } else if constexpr (ArrayLike<T>) {
    for (const auto& item : value) each(item);
  } else if constexpr (TupleLike<T>) {
    std::apply(each, value);
  } else if constexpr (Container<T>) {
    detail::encode_items(out, value);
  } else if constexpr (ContainerAdaptor<T>) {
    each(tacet::detail::items_of(value));
  } else if constexpr (BitsetLike<T>) {
    detail::encode_bits(out, value);
  } else if constexpr (DurationLike<T>) {
    each(value.count());
  } else if constexpr (Optional<T>) {
    each(value.has_value());
    if (value) each(*value);
  } else if constexpr (Variant<T>) {
    put_number(out, value.index());
    std::visit(each, value);
  } else {
    static_assert(std::is_empty_v<T>, "tacet: list this type's members with TACET_FIELDS");
  }
}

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
  } else if constexpr (ArrayLike<T>) {
    for (auto& item : value) each(item);
  } else if constexpr (TupleLike<T>) {
    std::apply(each, value);
  } else if constexpr (detail::ByteString<T>) {
    const auto bytes = in.take(in.count());
    const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
    value = T(first, first + bytes.size());
  } else if constexpr (Container<T>) {
    detail::decode_items(in, value);
  } else if constexpr (ContainerAdaptor<T>) {
    detail::decode_adaptor(in, value);
  } else if constexpr (BitsetLike<T>) {
    detail::decode_bits(in, value);
  } else if constexpr (DurationLike<T>) {
    typename T::rep count{};
    each(count);
    value = T(count);
  } else if constexpr (Optional<T>) {
    value.reset();
    if (detail::read_integer<bool>(in)) each(value.emplace(typename T::value_type{}));
  } else if constexpr (Variant<T>) {
    detail::choose_alternative(value, in.number(), std::make_index_sequence<std::variant_size_v<T>>());
    std::visit(each, value);
  } else {
    static_assert(std::is_empty_v<T>, "tacet: list this type's members with TACET_FIELDS");
  }
}

template <class T>
Bytes to_bytes(const T& value) {
  Bytes bytes;
  bytes.reserve(24);  // The smallest block that malloc gives, so that a short message takes one call.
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
