#pragma once

#include <cstdint>
#include <variant>

#include "tacet/protocol/termination/wave.hpp"

namespace tacet::termination {

// What Mattern's first algorithm and its variants send, beside Query and Done.
struct EchoTimeMessages {
  // ECHO(T, SUM, FAILED)
  struct Echo {
    static constexpr std::string_view kind = "echo";
    [[no_unique_address]] Wave wave;
    bool failed = false;
    std::int64_t sum = 0;
    TACET_FIELDS(wave, sum, failed);
  };

  // These belong to the restart rules.
  struct Ask {
    static constexpr std::string_view kind = "ask";
    Wave wave;
    TACET_FIELDS(wave);
  };
  struct Grant {
    static constexpr std::string_view kind = "grant";
  };
  struct WakeUp {
    static constexpr std::string_view kind = "wake-up";
    Wave wave;
    TACET_FIELDS(wave);
  };

  using Message = std::variant<Query, Echo, Done, Ask, Grant, WakeUp>;
  using Out = termination::Out<Message>;
};

}  // namespace tacet::termination
