#include "tacet/cli/graph/options.hpp"

#include "tacet/cli/console.hpp"
#include "tacet/graph/generators.hpp"

namespace tacet::cli {

void reader_options(Command& command, graph::LoadOptions& options) {
  options.progress = progress_bar();
  command.option("--weight", "NAME", options.weight,
                 "The edge attribute or column to use as the weight (default: the obvious one)");
  command.add_option("--unweighted", "", "Count every edge as 1",
                     [&options](const std::string& /*flag*/) { options.weights = graph::Weights::ignored; });
  command.option("--input-format", "FORMAT", options.format,
                 "The file's format (default: told from the file)");
  command.option("--graph-seed", "S", options.seed, "The seed of a random generator (default 1)");
}

std::string graph_arguments(const std::string& source, const graph::LoadOptions& reading) {
  std::string words = shell_quote(source);
  if (!reading.weight.empty()) words += " --weight " + shell_quote(reading.weight);
  if (reading.weights == graph::Weights::ignored) words += " --unweighted";
  if (!reading.format.empty()) words += " --input-format " + shell_quote(reading.format);
  if (reading.seed != graph::LoadOptions().seed) words += " --graph-seed " + std::to_string(reading.seed);
  return words;
}

std::string graph_help() {
  std::string formats;
  for (const std::string& name : graph::format_names())
    formats.append(formats.empty() ? "" : ", ").append(name);
  return "GRAPH is a file, which may be gzipped, - for standard input, or a generator.\n  Formats: " +
         formats + " (SNAP, CSV)\n  Generators: " + graph::generator_list() + "\n";
}

void tell_notes(const graph::Loaded& loaded) {
  for (const std::string& note : loaded.notes) tell(note);
}

}  // namespace tacet::cli
