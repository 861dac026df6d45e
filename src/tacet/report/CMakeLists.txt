tacet_library(table SOURCES value.cpp table.cpp json.cpp PUBLIC tacet::base fmt::fmt
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(TACET_WITH_LAB)
  include(TacetEmbed)
  tacet_library(report SOURCES html.cpp trace_excerpt.cpp trace_export.cpp trace_json.cpp trace_page.cpp
    trace_text.cpp PUBLIC tacet::table tacet::model)
  tacet_embed(tacet_report base_style web/base.css)
  tacet_embed(tacet_report diagram_style web/spacetime.css)
  tacet_embed(tacet_report diagram_script web/run.js web/symbols.js web/spacetime.js)
  tacet_embed(tacet_report player_body web/player.html)
  tacet_embed(tacet_report player_style web/player.css)
  tacet_embed(tacet_report player_script web/layout.js web/network.js web/inspector.js web/player.js)
endif()
