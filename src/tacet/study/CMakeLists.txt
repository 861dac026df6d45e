include(TacetEmbed)
tacet_library(study FOLDERS . PUBLIC tacet::graph tacet::problem tacet::report PRIVATE fmt::fmt)
tacet_embed(tacet_study study_style web/study.css)
