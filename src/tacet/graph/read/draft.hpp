#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/graph/builder.hpp"
#include "tacet/graph/load.hpp"
#include "tacet/graph/read/input.hpp"
#include "tacet/graph/read/node_index.hpp"

namespace tacet::graph {

// What a file says about an edge's direction.
enum class Declared : std::uint8_t {
  one_way,
  two_way,    // Or nothing at all. The user may still ask for one way.
  symmetric,  // It stands for both arcs, as an entry of a symmetric matrix does.
};

// The graph while a reader is at work. The rules that all formats share are here: limits, direction, the
// choice of weight and what a weight may be. Errors point at the input's current line.
class Draft {
 public:
  Draft(const Input& input, const LoadOptions& options) : input_(input), options_(options) {}

  // For formats whose nodes are 1 to n.
  void number_nodes(std::string_view count);
  [[nodiscard]] Node numbered(std::string_view number) const;
  [[nodiscard]] std::uint64_t edges_promised(std::string_view count) const;
  void check_edges_found(std::uint64_t promised, std::uint64_t found) const;

  // For formats whose nodes have names.
  Node named(std::string_view name);

  // A spreadsheet may write the id 2 as "2.0" in one column, and R writes 100000 as "1e+05".
  void refuse_respelled_numbers() const;

  // For formats that declare each node once, apart from the edges.
  void declare(std::string_view name);
  [[nodiscard]] Node declared(std::string_view name) const;

  [[nodiscard]] Node node_count() const { return numbered_count_ + index_.size(); }

  // Picks among a file's edge attributes: the one that the user named, or else the first that is `obvious`.
  std::optional<std::size_t> choose_weight(const std::vector<std::string>& attributes,
                                           std::initializer_list<std::string_view> obvious);

  // For formats with at most one number on an edge.
  void use_only_weight(bool present);

  // The file's weights cannot be lengths: an error or a note, as the options say.
  void give_up_weights(std::string_view cause);

  [[nodiscard]] bool wants_weights() const { return !weight_.empty(); }
  [[nodiscard]] bool weight_is_named() const { return !options_.weight.empty(); }

  // An edge without `weight` weighs 1, unless the user named the weight.
  void add(Edge edge, Declared direction, std::optional<std::string_view> weight = std::nullopt);

  void note(std::string text) { notes_.push_back(std::move(text)); }
  void report(std::uint64_t done, std::uint64_t total) const;

  [[nodiscard]] Loaded finish(std::string_view format) &&;

 private:
  double weight_of(Edge edge, std::optional<std::string_view> text);
  [[nodiscard]] std::string describe(Edge edge) const;

  const Input& input_;
  const LoadOptions& options_;
  Builder builder_;
  NodeIndex index_;
  Node numbered_count_ = 0;
  std::string weight_;  // Its name, or empty if none is read.
  bool any_weight_read_ = false;
  std::vector<std::string> notes_;
};

}  // namespace tacet::graph
