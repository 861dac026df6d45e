// GML: nested lists of keys and values, "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]". Nodes, edges
// and the direction may come in any order, so the text is read twice: the edges come second.
#include <algorithm>

#include "tacet/graph/read/formats.hpp"
#include "tacet/graph/read/text.hpp"

namespace tacet::graph {
namespace {

constexpr int max_depth = 1000;
constexpr std::size_t max_attributes = 200;  // Of names to offer as the weight.

class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {}

  // A bracket, a word or a string with its quotes. Empty at the end of the text.
  std::string_view next() {
    skip_space_and_comments();
    const std::size_t begin = at_;
    if (at_ == text_.size()) return {};
    const char first = text_[at_++];
    if (is_quote(first)) {
      at_ = std::min(text_.find('"', at_), text_.size() - 1) + 1;
    } else if (!is_bracket(first)) {
      while (at_ < text_.size() && !is_space(text_[at_]) && !is_bracket(text_[at_]) && !is_quote(text_[at_]))
        ++at_;
    }
    return text_.substr(begin, at_ - begin);
  }

  // Moves past "graph [", and whatever stands above it.
  bool enter_graph() {
    for (std::string_view previous, token = next(); !token.empty(); previous = token, token = next()) {
      if (token == "[" && same_word(previous, "graph")) return true;
      if (token.ends_with('{')) break;  // DOT has "graph [" too, inside its braces.
    }
    return false;
  }

  [[nodiscard]] std::size_t offset() const { return at_; }

 private:
  static bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }
  static bool is_bracket(char c) { return c == '[' || c == ']'; }

  void skip_space_and_comments() {
    while (at_ < text_.size() && (is_space(text_[at_]) || text_[at_] == '#')) {
      at_ = text_[at_] == '#' ? std::min(text_.find('\n', at_), text_.size()) : at_ + 1;
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

class GmlReader {
 public:
  GmlReader(Input& input, Draft& draft)
      : input_(input), draft_(draft), text_(input.whole()), tokens_(text_) {}

  void read() {
    read_graph(&GmlReader::read_node, &GmlReader::note_attributes);
    if (tokens_.enter_graph()) fail("the file holds a second graph; put each in a file of its own");
    if (const auto chosen = draft_.choose_weight(attributes_, {"weight", "value"}))
      weight_ = attributes_[*chosen];
    read_graph(&GmlReader::skip_list, &GmlReader::read_edge);
  }

 private:
  using ListReader = void (GmlReader::*)();

  struct Entry {
    std::string_view key;
    std::string_view value;  // Without quotes.
    bool opens_list;
  };

  [[noreturn]] void fail(std::string_view cause) {
    input_.move_to(tokens_.offset());
    input_.fail(cause);
  }

  std::string_view next_token() {
    const std::string_view token = tokens_.next();
    if (token.empty()) fail("the text ends inside a list or a string: is the file truncated?");
    return token;
  }

  // Nothing at the list's closing bracket.
  std::optional<Entry> next_entry() {
    const std::string_view key = next_token();
    if (key == "]") return std::nullopt;
    if (key == "[" || is_quote(key[0])) fail("expected a key, found " + in_quotes(key));
    if (key.find('\xA0') != std::string_view::npos)
      fail("the key " + in_quotes(key) + " holds a no-break space");
    const std::string_view value = next_token();
    if (value == "]") fail("the key " + in_quotes(key) + " has no value");
    return Entry{key, is_quote(value[0]) ? value.substr(1, value.size() - 2) : value, value == "["};
  }

  // The next entry that is not a list.
  std::optional<Entry> next_attribute() {
    auto entry = next_entry();
    for (; entry && entry->opens_list; entry = next_entry()) skip_list();
    return entry;
  }

  void skip_list() {
    for (int depth = 1; depth > 0;) {
      const std::string_view token = next_token();
      if (token == "]") --depth;
      if (token == "[" && ++depth > max_depth) {
        fail("lists are nested past the limit of " + std::to_string(max_depth) + " deep");
      }
    }
  }

  void read_graph(ListReader on_node, ListReader on_edge) {
    constexpr std::uint64_t entries_between_reports = 1 << 16;
    tokens_ = Tokens(text_);
    if (!tokens_.enter_graph()) fail("expected 'graph ['");
    for (std::uint64_t count = 1; const auto entry = next_entry(); ++count) {
      input_.move_to(tokens_.offset());
      if (count % entries_between_reports == 0) draft_.report(tokens_.offset(), text_.size());
      if (!entry->opens_list) {
        if (same_word(entry->key, "directed")) directed_ = is_any_of(entry->value, {"1", "true"});
      } else if (same_word(entry->key, "node")) {
        (this->*on_node)();
      } else if (same_word(entry->key, "edge")) {
        (this->*on_edge)();
      } else {
        skip_list();
      }
    }
  }

  void read_node() {
    std::string_view id;
    while (const auto entry = next_attribute()) {
      if (id.empty() && same_word(entry->key, "id")) id = entry->value;
    }
    draft_.declare(id);
  }

  void note_attributes() {
    while (const auto entry = next_attribute()) {
      if (is_any_of(entry->key, {"source", "target"}) || attributes_.size() == max_attributes) continue;
      if (std::find(attributes_.begin(), attributes_.end(), entry->key) == attributes_.end()) {
        attributes_.emplace_back(entry->key);
      }
    }
  }

  void read_edge() {
    std::string_view source;
    std::string_view target;
    std::optional<std::string_view> weight;
    while (const auto entry = next_attribute()) {
      if (source.empty() && same_word(entry->key, "source")) source = entry->value;
      if (target.empty() && same_word(entry->key, "target")) target = entry->value;
      if (same_word(entry->key, weight_)) weight = trimmed(entry->value);
    }
    draft_.add({draft_.declared(source), draft_.declared(target)},
               directed_ ? Declared::one_way : Declared::two_way, weight);
  }

  Input& input_;
  Draft& draft_;
  std::string_view text_;
  Tokens tokens_;
  std::vector<std::string> attributes_;
  std::string weight_;
  bool directed_ = false;
};

}  // namespace

bool looks_like_gml(const Input& input) {
  constexpr std::size_t early_bytes = 16384;
  return Tokens(input.preview().substr(0, early_bytes)).enter_graph();
}

void read_gml(Input& input, Draft& draft) { GmlReader(input, draft).read(); }

}  // namespace tacet::graph
