#include "tacet/cli/front/lock_arguments.hpp"

#include <getopt.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>

#include "tacet/lock/local/text.hpp"

namespace tacet::cli {

const char* const lock_help = R"(Run a command under a lock that spans hosts
Usage: tacet lock [OPTIONS] NAME [--] COMMAND [ARGUMENT...]
       tacet lock [OPTIONS] NAME -c STRING

Options:
  -s,--shared                     Share the lock with other shared holders
  -x,-e,--exclusive               Hold the lock alone (the default)
  -n,--nb,--nonblock              Fail at once if somebody else holds the lock
  -w,--wait,--timeout SECONDS     Fail if somebody else still holds it after this long
  -E,--conflict-exit-code STATUS  The exit status of those two failures (default 1)
  -o,--close                      Release when the command exits, whatever it leaves running
  -c,--command STRING             Run STRING with $SHELL
  --verbose                       Say what is waited for, and how long it took
  --lease SECONDS                 How long others wait if this host dies (default 10)
  --hold-at-least SECONDS         Keep others out this long, even if the command ends sooner; implies -n
  --socket PATH                   The agent's socket (default $TACET_SOCKET, or the agent's default)
  -h,--help                       Print this help
  -V,--version                    Print the version

The command gets TACET_FENCING_TOKEN. If the lease cannot be renewed, the command and all that it started get
TERM and then KILL, before anyone else can enter.

Exit status: the command's, or 128 + its signal; 1 (or -E) somebody else holds the lock; 64 bad usage;
66 no agent; 69 cannot run the command; 75 no majority could be reached, or the lock was lost.

Examples:
  tacet lock nightly -- ./backup
  tacet lock -w 30 deploy -c 'make migrate && make restart'
  tacet lock --hold-at-least 45 -E 0 report ./send-report
)";

namespace {

enum LongOnly : int { verbose = 256, lease, hold_at_least, socket, fcntl };

constexpr std::array<option, 19> long_options{{
    {"shared", no_argument, nullptr, 's'},
    {"exclusive", no_argument, nullptr, 'x'},
    {"unlock", no_argument, nullptr, 'u'},
    {"nonblocking", no_argument, nullptr, 'n'},
    {"nb", no_argument, nullptr, 'n'},
    {"timeout", required_argument, nullptr, 'w'},
    {"wait", required_argument, nullptr, 'w'},
    {"conflict-exit-code", required_argument, nullptr, 'E'},
    {"close", no_argument, nullptr, 'o'},
    {"command", required_argument, nullptr, 'c'},
    {"no-fork", no_argument, nullptr, 'F'},
    {"fcntl", no_argument, nullptr, fcntl},
    {"verbose", no_argument, nullptr, verbose},
    {"lease", required_argument, nullptr, lease},
    {"hold-at-least", required_argument, nullptr, hold_at_least},
    {"socket", required_argument, nullptr, socket},
    {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, 'V'},
    {},
}};

int parse_status(std::string_view text) {
  std::uint8_t status = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), status);
  if (error != std::errc{} || end != text.end()) throw UsageError("-E takes an exit status from 0 to 255");
  return status;
}

class Parser {
 public:
  Parser(int argc, char** argv) : argc_(argc), argv_(argv) {}

  LockArguments parse() {
    opterr = 0;
    // '+' stops at the lock's name, so that the command keeps its own options.
    for (int code = 0;
         (code = getopt_long(argc_, argv_, "+:sxenw:E:oc:uFhV", long_options.data(), nullptr)) != -1;) {
      take_option(code);
    }
    if (arguments_.help || arguments_.version) return arguments_;
    if (at_once_) arguments_.request.wait = 0;
    take_operands({argv_ + optind, argv_ + argc_});
    return arguments_;
  }

 private:
  void take_option(int code) {
    lock::Acquire& request = arguments_.request;
    switch (code) {
      case 's':
        request.mode = lease::Mode::shared;
        break;
      case 'x':
      case 'e':
        request.mode = lease::Mode::exclusive;
        break;
      case 'n':
        at_once_ = true;
        break;
      case 'w':
        request.wait = lock::parse_seconds(optarg);
        break;
      case 'E':
        arguments_.conflict_status = parse_status(optarg);
        break;
      case 'o':
        arguments_.close = true;
        break;
      case 'c':
        script_ = optarg;
        break;
      case verbose:
        arguments_.verbose = true;
        break;
      case lease:
        request.lease = lock::parse_seconds(optarg);
        if (request.lease < lock::shortest_lease) {
          throw UsageError("--lease is at least " + lock::seconds_text(lock::shortest_lease));
        }
        break;
      case hold_at_least:
        request.hold_at_least = lock::parse_seconds(optarg);
        at_once_ = true;
        break;
      case socket:
        arguments_.socket = optarg;
        break;
      case 'h':
        arguments_.help = true;
        break;
      case 'V':
        arguments_.version = true;
        break;
      default:
        throw UsageError(objection(code));
    }
  }

  std::string objection(int code) const {
    const std::string word = argv_[optind - 1];
    switch (code) {
      case 'u':
        return "-u means nothing here: a lock belongs to a command, not to a descriptor, and ends with it";
      case 'F':
        return "-F cannot be honoured: a process must stay behind to stop the command if the lock is lost";
      case fcntl:
        return "--fcntl means nothing here: no file is locked";
      case ':':
        return word + " needs a value";
      default:
        return "unknown option " +
               (optopt > 0 && optopt < verbose ? std::string{'-', static_cast<char>(optopt)} : word);
    }
  }

  void take_operands(std::vector<std::string> words) {
    if (words.empty()) throw UsageError("needs a lock's name and a command");
    arguments_.request.name = words.front();
    words.erase(words.begin());
    const std::string first = words.empty() ? "" : words.front();
    if (first == "-c" || first == "--command") {
      if (words.size() != 2) throw UsageError(first + " takes exactly one string");
      script_ = words.back();
      words.clear();
    } else if (first == "--") {
      words.erase(words.begin());
    } else if (first.starts_with('-')) {
      throw UsageError("options such as " + first + " go before the lock's name");
    }

    if (script_) {
      if (!words.empty()) throw UsageError("-c takes the place of a command");
      const char* const shell = std::getenv("SHELL");
      words = {shell != nullptr && *shell != '\0' ? shell : "/bin/sh", "-c", *script_};
    } else if (words.empty()) {
      const bool descriptor = arguments_.request.name.find_first_not_of("0123456789") == std::string::npos;
      throw UsageError(descriptor
                           ? "needs a command: a descriptor cannot be locked, as nothing could stop its user "
                             "if the lock were lost"
                           : "needs a command after the lock's name");
    }
    arguments_.label = words.front().substr(words.front().rfind('/') + 1);
    arguments_.command = std::move(words);
  }

  int argc_;
  char** argv_;
  LockArguments arguments_;
  bool at_once_ = false;
  std::optional<std::string> script_;
};

}  // namespace

LockArguments parse_lock_arguments(int argc, char** argv) { return Parser(argc, argv).parse(); }

}  // namespace tacet::cli
