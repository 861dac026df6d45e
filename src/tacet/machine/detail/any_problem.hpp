#pragma once

// A problem as the drivers see it. problem.hpp makes one from a machine's define().

#include <array>
#include <functional>
#include <memory>

#include "tacet/machine/detail/catalogue.hpp"
#include "tacet/machine/detail/settings.hpp"

namespace tacet {

// How many faults of each kind a run may suffer, at any moment.
struct Faults {
  // A node loses all but what it stored, and later restarts. While it is down, the messages to it and from it
  // may be lost. For a machine with link_down(), its links go down instead, until it is back.
  std::uint32_t crashes = 0;
  // The same, and it never restarts.
  std::uint32_t deaths = 0;
  // A message is lost.
  std::uint32_t losses = 0;
  // A message arrives twice.
  std::uint32_t duplicates = 0;
  // A link goes down with all that it carries, and later comes up. Both ends are told each time.
  std::uint32_t cuts = 0;
  // The nodes split in two, and later heal. Nobody is told. What would cross meanwhile waits, or is lost.
  std::uint32_t partitions = 0;

  bool operator==(const Faults&) const = default;
};

struct FaultSetting {
  const char* name;
  std::uint32_t Faults::* count;
  const char* help;
};
inline constexpr std::array<FaultSetting, 6> fault_settings{{
    {"crashes", &Faults::crashes, "How many times a node crashes, and restarts with what it stored"},
    {"deaths", &Faults::deaths, "How many nodes crash and never restart"},
    {"losses", &Faults::losses, "How many messages are lost"},
    {"duplicates", &Faults::duplicates, "How many messages arrive twice"},
    {"cuts", &Faults::cuts, "How many times a link goes down, and later comes up"},
    {"partitions", &Faults::partitions, "How many times the nodes split in two, and later heal"},
}};

// The settings above, with these defaults; and their values.
std::vector<Setting> settings_for(const Faults& defaults);
Faults faults_in(const Settings& settings);

// "on_timer()", or "its handler for the message 'vote'". `name` is that of a message or an input, if known.
std::string handler_name(Event::Kind kind, std::string_view name);

// The true state of a whole network, which each driver can show.
class AnyWorld {
 public:
  using MessageVisitor = std::function<void(NodeId from, NodeId to, std::span<const std::byte> message)>;

  virtual NodeId size() const = 0;
  // Refers to the node's machine, which is a new one while the node is down.
  virtual AnyRef node(NodeId node) const = 0;
  virtual bool up(NodeId node) const = 0;
  virtual void for_each_message(const MessageVisitor& visit) const = 0;

 protected:
  ~AnyWorld() = default;
};

// An input that the world may give a node now.
struct Offer {
  // A fair run cannot put off for ever all the obligatory inputs of one kind at one node.
  bool obligatory = false;
  std::string_view kind;
  // For Event::input. `owner` keeps it alive.
  AnyRef input;
  std::shared_ptr<const void> owner;
  // "vote yes=true"
  std::string (*describe)(AnyRef input) = nullptr;
};

struct Property {
  enum class Kind : std::uint8_t { always, eventually, sometimes };

  Kind kind = Kind::always;
  std::string name;
  // One of these is set. The first reads only one machine, and is asked of each node that is up; for
  // `sometimes`, any one will do.
  std::function<bool(AnyRef machine)> of_node;
  std::function<bool(const AnyWorld&)> of_world;
  // Says what is wrong where it does not hold. May be empty.
  std::function<std::string(const AnyWorld&)> explain;

  bool holds(const AnyWorld& world) const;
  // For a world in which it does not hold: its name, and the nodes at fault or the explanation.
  std::string complaint(const AnyWorld& world) const;
};

// One problem for one algorithm, with a value for each setting. Many threads may use it at once.
struct Specification {
  AnyAlgorithm algorithm;
  std::vector<Property> properties;
  // At most so many inputs of this kind in a run, over all nodes.
  std::vector<std::pair<std::string_view, std::uint32_t>> limits;

  // The rest may be empty.
  // Appends the inputs that a node may be given, which depend on its machine alone.
  std::function<void(AnyRef machine, const Site&, std::vector<Offer>&)> inputs;
  // Appends the inputs that the arrival of a Basic message may be. If there are none, the message waits.
  std::function<void(AnyRef machine, const Site&, NodeId from, std::span<const std::byte> message,
                     std::vector<Offer>&)>
      receive;
  // Whether a node can take a timer now. If not, the timer waits.
  std::function<bool(AnyRef machine, TimerId)> takes_timer;
  // Whether a node will take no more steps, so that the messages to it can be dropped.
  std::function<bool(AnyRef machine)> finished;
  // What a step did, for a scenario to show after the node's name. Empty if there is nothing to say.
  std::function<std::string(AnyRef before, AnyRef after)> outcome;
  // Holds an input back for a reason that only the whole network shows. A real run does not ask.
  std::function<bool(const AnyWorld&, NodeId node, AnyRef input)> admits;
  // Rewrites a command or an effect of a scenario. An effect that becomes empty is left out.
  std::function<std::string(std::string line)> reword;
};

struct AnyProblem {
  // The word after `sim` or `check`, and on a scenario's `model` line.
  std::string name = "protocol";
  std::string summary;
  // Lines for --help.
  std::string examples;
  // The first is the default.
  std::vector<Info> algorithms;
  // The defaults of the settings that every problem has. An algorithm with Needs::links runs on the graph
  // that the generator `topology` makes of that many nodes, unless it is given another.
  NodeId nodes = 3;
  std::string topology = "complete";
  Faults faults;
  // False if some stamps are hidden in bytes, where --forever could not renumber them.
  bool shows_stamps = true;
  // Its own, beside those.
  std::vector<Setting> settings;
  // Gets `algorithm`, and a value for each of its own settings. Throws UsageError.
  std::function<Specification(const Settings&)> specify;
};

}  // namespace tacet
