file(GLOB problems LIST_DIRECTORIES true CONFIGURE_DEPENDS *)
tacet_library(problem FOLDERS . ${problems} PUBLIC tacet::check tacet::sim tacet::faulty PRIVATE fmt::fmt)
