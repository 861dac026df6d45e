#include "tacet/check/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "tacet/base/error.hpp"

namespace tacet::check {
namespace {

constexpr std::string_view version = "1";
constexpr std::string_view blanks = " \t";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

using Words = std::vector<std::string>;

Words words_of(std::string_view line) {
  Words words;
  while (line.find_first_not_of(blanks) != std::string_view::npos) {
    line.remove_prefix(line.find_first_not_of(blanks));
    if (line.starts_with('#')) break;
    line.remove_prefix(words.emplace_back(line.substr(0, line.find_first_of(blanks))).size());
  }
  return words;
}

std::string lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string join(const Words& words) { return fmt::to_string(fmt::join(words, " ")); }

class Reader {
 public:
  explicit Reader(std::string_view source) : source_(source) {}

  void read(std::string_view line) {
    ++number_;
    const Words words = words_of(line);
    if (words.empty()) return;
    const std::string keyword = lower(words[0]);
    if (!begun_) {
      begun_ = keyword == "scenario" && words.size() == 2 && std::isdigit(words[1][0] & 0xff) != 0;
      if (begun_ && words[1] != version) refuse(fmt::format("this tacet reads version {} only", version));
      margin_ = line.find_first_not_of(blanks);
    } else if (scenario_.setup.problem.empty()) {
      read_setup(words);
    } else if (scenario_.verdict) {
      refuse("nothing may follow the verdict; a file holds one scenario");
    } else if (line.find_first_not_of(blanks) > margin_) {
      if (scenario_.lines.empty()) refuse("an indented line is an effect, and must follow a command");
      scenario_.lines.back().effects.push_back(join(words));
    } else if (keyword == "verdict") {
      read_verdict(words);
    } else if (keyword == "repeat") {
      if (scenario_.loop) refuse("a scenario repeats only once");
      scenario_.loop = scenario_.lines.size();
    } else {
      scenario_.lines.push_back({number_, join(words), {}});
    }
  }

  Scenario finish() {
    if (!begun_) throw BadInput(fmt::format("{}: there is no line 'scenario {}'", source_, version));
    if (scenario_.setup.problem.empty()) refuse("it ends before its 'model' line");
    if (scenario_.loop == scenario_.lines.size()) refuse("no command follows 'repeat'");
    return std::move(scenario_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw BadInput(fmt::format("{}:{}: {}", source_, number_, cause));
  }

  void read_setup(const Words& words) {
    if (words.size() < 2 || lower(words[0]) != "model") {
      refuse("expected a line such as 'model mutex algorithm=maekawa nodes=3'");
    }
    scenario_.setup.problem = lower(words[1]);
    constexpr std::size_t most_settings = 100;
    if (words.size() > most_settings) refuse("there are too many settings");
    for (const std::string& word : std::span(words).subspan(2)) {
      const std::size_t equals = word.find('=');
      if (equals == std::string::npos) refuse(fmt::format("expected name=value, not '{}'", word));
      const std::string name = lower(word.substr(0, equals));
      const std::string value = word.substr(equals + 1);
      if (scenario_.setup.find(name) != nullptr) refuse(fmt::format("{} is set twice", name));
      // A graph may be the name of a file.
      scenario_.setup.set(name, name == "graph" ? value : lower(value));
    }
  }

  void read_verdict(const Words& words) {
    using enum Verdict;
    for (const Verdict verdict : {ok, violation, deadlock, livelock, incomplete}) {
      if (words.size() == 2 && lower(words[1]) == name_of(verdict)) scenario_.verdict = verdict;
    }
    if (!scenario_.verdict) refuse("the verdict must be ok, violation, deadlock or livelock");
  }

  std::string_view source_;
  Scenario scenario_;
  std::size_t number_ = 0;
  std::size_t margin_ = 0;
  bool begun_ = false;
};

}  // namespace

std::string plain_line(std::string_view line) { return lower(join(words_of(line))); }

std::string write_scenario(const Settings& setup, const Run& run, const Finding& finding) {
  std::string text = fmt::format("scenario {}\nmodel {}", version, setup.problem);
  for (const auto& [name, value] : setup.values) text += fmt::format(" {}={}", name, value);
  text += "\n\n";
  for (std::size_t i = 0; i < run.steps.size(); ++i) {
    if (run.loop == i) text += "\nrepeat  # The steps below lead back here, and so can go on for ever.\n";
    text += run.steps[i].command + '\n';
    for (const std::string& effect : run.steps[i].effects) text += fmt::format("    {}\n", effect);
  }
  return text + fmt::format("\nverdict {}{}{}\n", name_of(finding.verdict), finding.why.empty() ? "" : "  # ",
                            finding.why);
}

Scenario read_scenario(std::string_view text, std::string_view source) {
  if (text.find('\0') != std::string_view::npos) {
    throw BadInput(fmt::format("{}: it holds NUL bytes, as UTF-16 does; save it as UTF-8", source));
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  Reader reader(source);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    reader.read(line);
    text.remove_prefix(line.size());
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return reader.finish();
}

}  // namespace tacet::check
