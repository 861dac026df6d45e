// Quorums that are all shifts of one set D round a circle of N nodes. Shifts i and j meet if j - i is a
// difference of two members of D, so D must have every difference modulo N.

#include <algorithm>
#include <array>
#include <numeric>

#include "tacet/base/error.hpp"
#include "tacet/protocol/quorum/constructions.hpp"

namespace tacet::quorum {
namespace {

using Offsets = std::vector<NodeId>;

Quorums shifts_of(const Offsets& offsets, NodeId size) {
  Quorums quorums(size, offsets);
  for (NodeId node = 0; node < size; ++node) {
    for (NodeId& member : quorums[node]) member = (member + node) % size;
  }
  return quorums;
}

// The field with q elements, for q a power of a prime. An element's digits in that base are a polynomial.
class Field {
 public:
  // Empty if there is no such field.
  static std::optional<Field> of_order(NodeId q) {
    NodeId prime = 2;
    while (q % prime != 0) ++prime;
    NodeId power = prime;
    while (power < q) power *= prime;
    if (power != q) return std::nullopt;
    Field field(q, prime);
    for (NodeId overflow = 1; !field.tabulate_powers(overflow); ++overflow) {
    }
    return field;
  }

  NodeId order() const { return order_; }
  NodeId add(NodeId a, NodeId b) const { return add_multiple(a, 1, b); }
  NodeId multiply(NodeId a, NodeId b) const {
    return a == 0 || b == 0 ? 0 : powers_[(logarithms_[a] + logarithms_[b]) % (order_ - 1)];
  }

 private:
  Field(NodeId order, NodeId prime) : order_(order), prime_(prime), powers_(order), logarithms_(order) {}

  // a + times * b, digit by digit.
  NodeId add_multiple(NodeId a, NodeId times, NodeId b) const {
    NodeId sum = 0;
    for (NodeId place = 1; place < order_; place *= prime_)
      sum += (a / place + times * (b / place)) % prime_ * place;
    return sum;
  }

  // Takes x^degree to be `overflow`, and says whether the powers of x are then all the elements but 0.
  bool tabulate_powers(NodeId overflow) {
    NodeId element = 1;
    for (NodeId exponent = 0; exponent < order_ - 1; ++exponent) {
      if (exponent > 0 && element == 1) return false;
      powers_[exponent] = element;
      logarithms_[element] = exponent;
      element = add_multiple(element * prime_ % order_, element * prime_ / order_, overflow);
    }
    return element == 1;
  }

  NodeId order_, prime_;
  std::vector<NodeId> powers_, logarithms_;
};

// Singer's construction. If x^3 = a x^2 + b x + c makes the powers of x visit all q^2 + q + 1 points of the
// plane, the exponents of those with no x^2 term are a line, with each difference exactly once.
std::optional<Offsets> singer_line(const Field& field, NodeId a, NodeId b, NodeId c) {
  const NodeId q = field.order();
  Offsets line;
  std::array<NodeId, 3> point{1, 0, 0};
  for (NodeId exponent = 0; exponent < q * q + q + 1; ++exponent) {
    if (exponent > 0 && point[1] == 0 && point[2] == 0) return std::nullopt;
    if (point[2] == 0) line.push_back(exponent);
    const NodeId top = point[2];
    point = {field.multiply(top, c), field.add(point[0], field.multiply(top, b)),
             field.add(point[1], field.multiply(top, a))};
  }
  return line;
}

Offsets singer_line(const Field& field) {
  const NodeId q = field.order();
  for (NodeId trial = 0; trial < (q - 1) * q * q; ++trial) {
    if (auto line = singer_line(field, trial / (q - 1) / q, trial / (q - 1) % q, 1 + trial % (q - 1)))
      return *line;
  }
  throw_broken_invariant("every finite field has a primitive cubic");
}

bool has_every_difference(const Offsets& offsets, NodeId size) {
  std::vector<bool> seen(size);
  for (const NodeId a : offsets) {
    for (const NodeId b : offsets) seen[(a + size - b) % size] = true;
  }
  return std::ranges::find(seen, false) == seen.end();
}

// Adds marks, in rising order, until there are `marks` of them with every difference.
bool complete_cover(Offsets& offsets, std::size_t marks, NodeId size) {
  if (offsets.size() >= marks) return has_every_difference(offsets, size);
  for (NodeId next = offsets.back() + 1; next < size; ++next) {
    offsets.push_back(next);
    if (complete_cover(offsets, marks, size)) return true;
    offsets.pop_back();
  }
  return false;
}

Offsets smallest_cover(NodeId size) {
  // Some two marks differ by 1, and any shift of a cover is a cover.
  Offsets offsets{0, 1 % size};
  for (std::size_t marks = 2; !complete_cover(offsets, marks, size); ++marks) {
  }
  return offsets;
}

// Wichmann's ruler measures every length up to 4r(r + s + 2) + 3(s + 1) with 4r + s + 3 marks.
Offsets wichmann_ruler(NodeId r, NodeId s) {
  Offsets marks{0};
  const std::array<std::pair<NodeId, NodeId>, 6> gaps_and_repeats{
      {{1, r}, {r + 1, 1}, {2 * r + 1, r}, {4 * r + 3, s}, {2 * r + 2, r + 1}, {1, r}}};
  for (const auto& [gap, repeats] : gaps_and_repeats) {
    for (NodeId i = 0; i < repeats; ++i) marks.push_back(marks.back() + gap);
  }
  return marks;
}

// Differences come in pairs d and -d, so a ruler half as long as the circle covers it.
Offsets ruler_cover(NodeId size) {
  for (NodeId spare_marks = 0;; ++spare_marks) {
    for (NodeId r = 0; 4 * r <= spare_marks; ++r) {
      const NodeId s = spare_marks - 4 * r;
      if (4 * r * (r + s + 2) + 3 * (s + 1) >= size / 2) return wichmann_ruler(r, s);
    }
  }
}

}  // namespace

Quorums projective(NodeId nodes) {
  if (nodes <= 3) return shifts_of({0, 1}, 3);
  for (NodeId q = 2;; ++q) {
    if (q * q + q + 1 < nodes) continue;
    if (const auto field = Field::of_order(q)) return shifts_of(singer_line(*field), q * q + q + 1);
  }
}

Quorums cyclic(NodeId nodes) {
  constexpr NodeId largest_searched = 40;  // Beyond this, searching takes over a tenth of a second.
  return shifts_of(nodes <= largest_searched ? smallest_cover(nodes) : ruler_cover(nodes), nodes);
}

Quorums majority(NodeId nodes) {
  Offsets offsets(nodes / 2 + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  return shifts_of(offsets, nodes);
}

}  // namespace tacet::quorum
