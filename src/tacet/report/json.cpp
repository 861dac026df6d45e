#include <nlohmann/json.hpp>

#include "tacet/report/value.hpp"

namespace tacet::report {
namespace {

using Json = nlohmann::ordered_json;

struct Converter {
  Json operator()(std::monostate /*nothing*/) const { return nullptr; }
  Json operator()(const auto& scalar) const { return scalar; }
  Json operator()(const Array& items) const {
    Json array = Json::array();
    for (const Value& item : items) array.push_back(std::visit(*this, item.held));
    return array;
  }
  Json operator()(const Object& fields) const {
    Json object = Json::object();
    for (const auto& [name, value] : fields) object[name] = std::visit(*this, value.held);
    return object;
  }
};

}  // namespace

std::string to_json(const Value& value) {
  return std::visit(Converter{}, value.held).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tacet::report
