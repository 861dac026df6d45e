#include "tacet/job/uts_tree.hpp"

// The SHA1_ calls, unlike their successors, neither allocate nor touch state that threads share.
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/error.hpp"

namespace tacet::job {
namespace {

using Shape = UtsTree::Shape;

constexpr auto trees = std::to_array<UtsTree>({
    {.name = "T1", .seed = 19, .branching = 4, .depth = 10, .published_nodes = 4'130'071},
    {.name = "T1L", .seed = 29, .branching = 4, .depth = 13, .published_nodes = 102'181'082},
    {.name = "T3",
     .shape = Shape::binomial,
     .seed = 42,
     .branching = 2000,
     .litter = 8,
     .fertility = 0.124875,
     .published_nodes = 4'112'897},
    {.name = "T3L",
     .shape = Shape::binomial,
     .seed = 7,
     .branching = 2000,
     .litter = 5,
     .fertility = 0.200014,
     .published_nodes = 111'345'631},
});

// Hashes `prefix` and then `number`, most significant byte first.
template <std::size_t Size>
UtsNode hashed(const std::array<unsigned char, Size>& prefix, std::uint32_t number, std::uint32_t depth) {
  std::array<unsigned char, Size + 4> text{};
  std::copy(prefix.begin(), prefix.end(), text.begin());
  for (std::size_t i = 0; i < 4; ++i) text[Size + i] = static_cast<unsigned char>(number >> (24 - 8 * i));
  UtsNode node{.digest = {}, .depth = depth};
  SHA_CTX context;
  SHA1_Init(&context);
  SHA1_Update(&context, text.data(), text.size());
  SHA1_Final(node.digest.data(), &context);
  return node;
}

// The node's random number in [0, 1): the last 31 bits of its digest.
double draw(const UtsNode& node) {
  std::uint32_t bits = 0;
  for (const unsigned char byte : std::span(node.digest).last<4>()) bits = bits << 8 | byte;
  return (bits & 0x7fffffff) * 0x1p-31;
}

}  // namespace

UtsNode UtsNode::child(std::uint32_t index) const { return hashed(digest, index, depth + 1); }

UtsNode UtsTree::root() const { return hashed(std::array<unsigned char, 16>{}, seed, 0); }

std::uint32_t UtsTree::children_of(const UtsNode& node) const {
  if (shape == Shape::binomial) {
    if (node.depth == 0) return branching;
    return draw(node) < fertility ? litter : 0;
  }
  if (node.depth >= depth) return 0;
  constexpr double most_children = 100;
  const double stop_chance = 1.0 / (1.0 + branching);
  return static_cast<std::uint32_t>(
      std::min(most_children, std::log(1 - draw(node)) / std::log(1 - stop_chance)));
}

std::span<const UtsTree> uts_trees() { return trees; }

const UtsTree& find_uts_tree(std::string_view name) { return find_named("tree", name, trees); }

}  // namespace tacet::job
