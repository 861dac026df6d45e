#pragma once

// How a Mailbox lays out a message. Plain data goes as its bytes, which is what makes it fast, so all ranks
// must share one byte order and ABI. Containers and TACET_FIELDS go part by part; the rest uses
// base/detail/wire.hpp.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/fields.hpp"

namespace tacet::runtime {

// Pointers, and views such as std::span and std::string_view, mean nothing on another rank.
template <class T>
concept Borrowed = std::is_pointer_v<T> || (std::is_trivially_copyable_v<T> && Container<T> &&
                                            !TupleLike<T> && !requires(T& items) { items.clear(); });

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !Borrowed<T>;

template <class T>
concept Sequence = Container<T> && requires(T& items) {
  items.resize(1);
  items.data();
};

template <class T>
concept PlainSequence = Sequence<T> && Plain<typename T::value_type>;

// Calls put(address, bytes) for each piece of the message, in order. There is at least one byte in all.
template <class T>
void for_each_piece(const T& value, auto&& put) {
  static_assert(!Borrowed<T>, "a message must own its data: send a std::string or std::vector instead");
  const auto each = [&](const auto&... parts) { (for_each_piece(parts, put), ...); };
  if constexpr (Plain<T>) {
    put(&value, sizeof value);
  } else if constexpr (HasFields<T>) {
    std::apply(each, value.fields());
  } else if constexpr (TupleLike<T>) {
    std::apply(each, value);
  } else if constexpr (PlainSequence<T>) {
    each(std::uint64_t{value.size()});
    if (!value.empty()) put(value.data(), value.size() * sizeof(typename T::value_type));
  } else if constexpr (Sequence<T>) {
    each(std::uint64_t{value.size()});
    for (const auto& item : value) each(item);
  } else {
    const wire::Bytes bytes = wire::to_bytes(value);
    put(bytes.data(), bytes.size());
  }
}

template <class T>
std::size_t message_bytes(const T& message) {
  std::size_t total = 0;
  for_each_piece(message, [&total](const void* /*piece*/, std::size_t bytes) { total += bytes; });
  return total;
}

template <class T>
void write_message(std::byte* out, const T& message) {
  for_each_piece(message, [&out](const void* piece, std::size_t bytes) {
    std::memcpy(out, piece, bytes);
    out += bytes;
  });
}

// Reads into a value that is empty, or throws PeerError.
template <class T>
void read_message(wire::Reader& in, T& value) {
  const auto each = [&](auto&... parts) { (read_message(in, parts), ...); };
  if constexpr (Plain<T>) {
    std::memcpy(static_cast<void*>(&value), in.take(sizeof value).data(), sizeof value);
  } else if constexpr (HasFields<T>) {
    std::apply(each, value.fields());
  } else if constexpr (TupleLike<T>) {
    std::apply(each, value);
  } else if constexpr (Sequence<T>) {
    using Item = typename T::value_type;
    std::uint64_t count = 0;
    each(count);
    if (count > in.rest().size() / (Plain<Item> ? sizeof(Item) : 1))
      wire::throw_malformed("it is shorter than it claims");
    if constexpr (Plain<Item> && alignof(Item) == 1) {
      const auto* first = reinterpret_cast<const Item*>(in.take(count * sizeof(Item)).data());
      value.assign(first, first + count);
    } else if constexpr (Plain<Item>) {
      value.resize(count);
      if (count > 0)
        std::memcpy(static_cast<void*>(value.data()), in.take(count * sizeof(Item)).data(),
                    count * sizeof(Item));
    } else {
      value.resize(count);
      for (Item& item : value) each(item);
    }
  } else {
    wire::decode(in, value);
  }
}

}  // namespace tacet::runtime
