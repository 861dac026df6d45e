#include "tacet/machine/detail/any_problem.hpp"

namespace tacet {
namespace {

constexpr std::uint32_t most_faults = 10'000;

std::vector<NodeId> nodes_where(const AnyWorld& world, const Property& property, bool holds) {
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < world.size(); ++node) {
    if (world.up(node) && property.of_node(world.node(node)) == holds) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace

std::vector<Setting> settings_for(const Faults& defaults) {
  std::vector<Setting> settings;
  settings.reserve(fault_settings.size());
  for (const auto& [name, count, help] : fault_settings) {
    settings.push_back(
        {name, Setting::Kind::count, std::to_string(defaults.*count), help, defaults.*count > 0});
  }
  return settings;
}

Faults faults_in(const Settings& settings) {
  Faults faults;
  for (const FaultSetting& fault : fault_settings)
    faults.*fault.count = settings.count(fault.name, 0, most_faults);
  return faults;
}

std::string handler_name(Event::Kind kind, std::string_view name) {
  constexpr std::array names{"on_start()",  "message",   "input",       "on_timer()",    "on_restart()",
                             "on_stored()", "link_up()", "link_down()", "control_lost()"};
  std::string own = names.at(static_cast<std::size_t>(kind));
  if (own.ends_with(')')) return own;
  return name.empty() ? "its handler for an " + own
                      : "its handler for the " + own + " '" + std::string(name) + "'";
}

bool Property::holds(const AnyWorld& world) const {
  if (of_world) return of_world(world);
  const bool any_will_do = kind == Kind::sometimes;
  for (NodeId node = 0; node < world.size(); ++node) {
    if (world.up(node) && of_node(world.node(node)) == any_will_do) return any_will_do;
  }
  return !any_will_do;
}

std::string Property::complaint(const AnyWorld& world) const {
  std::string text = '"' + name + (kind == Kind::always ? "\" does not hold" : "\" never comes true");
  if (explain) return text + ": " + explain(world);
  if (of_world) return text;
  const std::vector<NodeId> nodes = nodes_where(world, *this, false);
  text += nodes.size() == 1 ? " at node " : " at nodes ";
  for (const NodeId& node : nodes) text += (&node == nodes.data() ? "" : ", ") + std::to_string(node);
  return text;
}

}  // namespace tacet
