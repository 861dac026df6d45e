#include "tacet/job/walk.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "tacet/base/error.hpp"
#include "tacet/job/directory.hpp"
#include "tacet/job/work_pool.hpp"

namespace tacet::job {

struct WalkTask {
  std::string directory;
  std::string names;  // Each ends in a zero byte. With none, the task is to list the directory.
  TACET_FIELDS(directory, names);
};

namespace {

enum Slot : std::uint32_t { files, directories, bytes, steals };

// Listing a name costs far less than asking for its size. So one rank lists a directory, and sets aside the
// names in bundles that any rank may take: one huge directory is shared too.
constexpr std::size_t names_per_bundle = 128;

using Problem = std::string;

std::string cause(const std::string& path) { return path + ": " + std::generic_category().message(errno); }

std::string joined(const std::string& directory, std::string_view name) {
  return std::string(directory).append(directory.ends_with('/') ? "" : "/").append(name);
}

class Walker {
 public:
  Walker(Transport& transport, const JobOptions& options) : job_(transport, options), pool_(job_) {
    job_.on([this](Problem problem) { own_.problems.push_back(std::move(problem)); });
  }

  WalkResult run(const std::string& top) {
    // On every rank, since one that cannot see the tree would take its share for deleted.
    if (top.empty()) throw UsageError("the directory's name is empty");
    if (!Directory::open(joined(top, ""))) throw UsageError(cause(top));
    if (job_.rank() == 0) found_directory(joined(top, ""));
    job_.meter().work("walking", 0, own_.files, [this] {
      if (!listing_ && !pool_.empty()) begin(pool_.pop());
      if (listing_) list_a_bundle();
      return pool_.balance(listing_.has_value());
    });
    return add_up();
  }

 private:
  void found_directory(std::string path) {
    ++own_.directories;
    pool_.push({std::move(path), {}});
  }

  // What has been deleted since it was listed is no problem.
  void failed_in(const std::string& directory) {
    if (errno != ENOENT) job_.send(0, cause(directory));
  }

  void begin(WalkTask task) {
    auto directory = Directory::open(task.directory);
    if (!directory) {
      failed_in(task.directory);
    } else if (task.names.empty()) {
      listing_ = std::move(directory);
      listing_path_ = std::move(task.directory);
    } else {
      measure(*directory, task.directory, task.names);
    }
  }

  void list_a_bundle() {
    std::string names;
    for (std::size_t count = 0; count < names_per_bundle; ++count) {
      const auto entry = listing_->next();
      if (!entry) {
        if (errno != 0) failed_in(listing_path_);
        measure(*listing_, listing_path_, names);
        listing_.reset();
        return;
      }
      if (entry->is_directory) {
        found_directory(joined(listing_path_, entry->name));
      } else {
        names.append(entry->name).push_back('\0');
      }
    }
    if (!names.empty()) pool_.push({listing_path_, std::move(names)});
  }

  void measure(const Directory& directory, const std::string& path, const std::string& names) {
    for (std::size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
      const char* const name = &names[at];
      const auto status = directory.status(name);
      if (status && status->is_directory) {
        found_directory(joined(path, name));
      } else if (status) {
        ++own_.files;
        own_.bytes += status->bytes;
      } else if (errno != ENOENT) {
        ++own_.files;
        failed_in(path);
      }
    }
  }

  WalkResult add_up() {
    job_.contribute(Reduce::sum, own_.files, files);
    job_.contribute(Reduce::sum, own_.directories, directories);
    job_.contribute(Reduce::sum, own_.bytes, bytes);
    job_.contribute(Reduce::sum, pool_.gifts(), steals);
    const Cost cost = job_.meter().add_up();
    std::vector<Problem>& problems = own_.problems;
    std::sort(problems.begin(), problems.end());
    problems.erase(std::unique(problems.begin(), problems.end()), problems.end());
    return {.files = job_.result<std::uint64_t>(Reduce::sum, files),
            .directories = job_.result<std::uint64_t>(Reduce::sum, directories),
            .bytes = job_.result<std::uint64_t>(Reduce::sum, bytes),
            .steals = job_.result<std::uint64_t>(Reduce::sum, steals),
            .problems = std::move(problems),
            .cost = cost};
  }

  Job<Hungry, std::vector<WalkTask>, Problem> job_;
  WorkPool<WalkTask, decltype(job_)> pool_;
  std::optional<Directory> listing_;
  std::string listing_path_;
  WalkResult own_;
};

}  // namespace

WalkResult walk(Transport& transport, const std::string& top, const JobOptions& options) {
  return Walker(transport, options).run(top);
}

}  // namespace tacet::job
