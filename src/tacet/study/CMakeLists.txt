include(TacetEmbed)
tacet_library(study FOLDERS . PUBLIC tacet::graph tacet::report tacet::sim PRIVATE tacet::problem fmt::fmt)
tacet_embed(tacet_study study_style web/study.css)
