#include "tacet/study/study.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "tacet/base/error.hpp"
#include "tacet/cli/console.hpp"
#include "tacet/cli/graph/options.hpp"
#include "tacet/cli/lab/commands.hpp"
#include "tacet/study/page.hpp"

namespace tacet::cli {
namespace {

struct Arguments {
  std::string out;
  std::optional<std::string> graph;
  graph::LoadOptions reading;
  study::Options options;
};

// The options that decide what the page holds.
std::string command_for(const study::Options& options) {
  std::string command = fmt::format("tacet study --seed {}", options.seed);
  if (options.network.graph != nullptr) command += " --graph " + options.network.arguments;
  if (!options.chapters.empty()) command += fmt::format(" --only {}", fmt::join(options.chapters, ","));
  return options.quick ? command + " --quick" : command;
}

// A mistyped folder is refused before the work, not after it.
void require_folder_of(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  if (!folder.empty() && access(folder.c_str(), F_OK) != 0) {
    throw UsageError(fmt::format("cannot write {}: there is no folder {}", path, folder));
  }
}

int write_study(const Arguments& arguments) {
  require_folder_of(arguments.out);
  study::Options options = arguments.options;
  graph::Loaded loaded;
  if (const auto& source = arguments.graph) {
    loaded = graph::load_network(*source, arguments.reading);
    tell_notes(loaded);
    options.network = {&loaded.graph, source->substr(source->rfind('/') + 1),
                       graph_arguments(*source, arguments.reading)};
  }
  options.progress = progress_bar();
  const std::vector<study::Chapter> chapters = study::run(options);
  write_file(arguments.out, study::render(chapters, command_for(options)));

  std::size_t figures = 0;
  int status = success;
  for (const study::Chapter& chapter : chapters) {
    figures += chapter.figures.size();
    for (const study::Figure& figure : chapter.figures) {
      for (const std::string& fault : figure.faults) tell(fault);
      if (!figure.faults.empty()) status = fault_found;
    }
  }
  tell(fmt::format("wrote {} figures to {}", figures, arguments.out));
  return status;
}

}  // namespace

Command study_command() {
  Command command{.name = "study", .summary = "Redo and extend both papers' experiments, as one web page"};
  auto& arguments = command.keep<Arguments>();
  command.option("--out", "FILE.html", arguments.out, "The page to write").required = true;
  command.option("--graph", "GRAPH", arguments.graph, "Also compare the detectors on this network");
  command.option("--only", "CHAPTER,...", arguments.options.chapters,
                 fmt::format("Of {} (default: all)", fmt::join(study::chapter_ids(), ", ")));
  command.flag("--quick", arguments.options.quick, "A tenth of the trials, for wider intervals");
  command.option("--seed", "S", arguments.options.seed, "Trial i has the seed S + i (default 1)");
  command.option("--threads", "N", arguments.options.threads, "Threads to run on (default: every core)");
  reader_options(command, arguments.reading);
  command.footer = graph_help() +
                   "\nExamples:\n"
                   "  tacet study --out study.html\n"
                   "  tacet study --graph network.gml --only network --out mine.html";
  command.run = [&arguments] { return write_study(arguments); };
  return command;
}

}  // namespace tacet::cli
