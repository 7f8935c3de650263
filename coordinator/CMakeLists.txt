cg_library(lib/store EXCEPT keeper.c USES proto/format worker/lib/coverage worker/lib/experiments
           LINKS PkgConfig::HIREDIS)
cg_library(lib/catalog USES coordinator/lib/store)
cg_library(lib/listing USES coordinator/lib/catalog)
# A stored index is stamped with a hash of the code that derived it.
file(GLOB rules lib/catalog/* lib/listing/* ../worker/lib/crash/* ../worker/lib/ir/summary.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rules})
foreach(file ${rules})
  file(SHA1 ${file} hash)
  string(SHA1 rules_hash "${rules_hash}${hash}")
endforeach()
set_source_files_properties(lib/listing/index.c
                            PROPERTIES COMPILE_DEFINITIONS CG_RULES_HASH="${rules_hash}")
cg_library(lib/report USES coordinator/lib/listing)
cg_library(lib/planning USES coordinator/lib/catalog)
cg_library(schedule USES proto/model)
cg_library(matrix USES proto/settings worker/lib/corpus worker/lib/exec)
# Rank 0 compiles too, so the grid holds a worker.
cg_library(grid USES worker/rank)
cg_library(sweep USES coordinator/grid coordinator/lib/report coordinator/lib/planning
           coordinator/matrix coordinator/schedule)

# cg_embed(NAME FILE): the file becomes the C string cg_NAME.
function(cg_embed name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  file(GENERATE OUTPUT ${name}.c CONTENT "const char cg_${name}[] = \"${bytes}\";\n")
  target_sources(coordinator_lib_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

cg_embed(page_js lib/report/page.js)
cg_embed(page_css lib/report/page.css)

pkg_check_modules(HIREDIS_SSL QUIET IMPORTED_TARGET hiredis_ssl openssl)
if(HIREDIS_SSL_FOUND)
  target_compile_definitions(coordinator_lib_store PRIVATE CG_HAVE_TLS)
  target_link_libraries(coordinator_lib_store PRIVATE PkgConfig::HIREDIS_SSL)
endif()

cg_program(cgsweep-keeper libexec/cgsweep lib/store/keeper.c)
target_link_libraries(cgsweep-keeper PRIVATE cg_common)

cg_allow_includes(coordinator coordinator/sweep)
cg_program(cgsweep bin main.c)
target_link_libraries(cgsweep PRIVATE cg_mpi coordinator_sweep)
add_dependencies(cgsweep cgsweep-runner cgsweep-keeper)
