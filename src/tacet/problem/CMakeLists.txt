file(GLOB problems LIST_DIRECTORIES true CONFIGURE_DEPENDS *)
tacet_library(problem FOLDERS . ${problems} ../sim/lease PUBLIC tacet::check tacet::sim tacet::faulty PRIVATE fmt::fmt)
