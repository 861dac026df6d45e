#pragma once

// What `tacet check` prints and writes about its searches.

#include "tacet/check/verify.hpp"
#include "tacet/cli/command.hpp"

namespace tacet::cli {

struct CheckOutput {
  // Such as "check mutex".
  std::string command;
  std::string save;
  std::vector<std::string> traces;
  report::Format format{};
};

// One search, and all that is printed about it.
struct CheckJob {
  const check::Family* family;
  Settings as_given;
  // With its graph written out as links.
  Settings setup;

  report::Row row(const check::Result& result, report::Format format) const;
  // The options that repeat it, each after a space.
  std::string options() const;
};

class CheckReport {
 public:
  CheckReport(const CheckOutput& output, bool several) : output_(output), several_(several) {}

  void add(const CheckJob& job, const check::Verification& verification);
  ExitStatus finish() const;

 private:
  void describe(const CheckJob& job, const check::Result& result);

  const CheckOutput& output_;
  bool several_;
  report::Table table_;
  std::string words_;
  std::string scenario_;
  model::Trace trace_;
  ExitStatus status_ = success;
};

}  // namespace tacet::cli
