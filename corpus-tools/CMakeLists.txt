add_subdirectory(import)

add_subdirectory(reduce)

add_subdirectory(report)

file(GLOB commands CONFIGURE_DEPENDS *.c)
cg_program(cgcorpus bin ${commands})
get_property(libraries GLOBAL PROPERTY CG_LIBRARIES)
target_link_libraries(cgcorpus PRIVATE cg_base ${libraries})
