cg_library(import USES worker/lib/clang)
cg_library(experiments USES coordinator/lib/store)
cg_library(upstream USES coordinator/lib/store worker/lib/clang)
cg_library(filing USES coordinator/lib/listing)
cg_library(report USES coordinator/lib/listing)
cg_library(commands USES coordinator/lib/planning corpus-tools/experiments corpus-tools/filing
           corpus-tools/import corpus-tools/report corpus-tools/upstream)

# cg_embed(NAME FILE...): the files, joined, become the C string cg_NAME.
function(cg_embed name)
  set(bytes "")
  foreach(file ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND bytes "${escaped}")
  endforeach()
  file(GENERATE OUTPUT ${name}.c CONTENT "const char cg_${name}[] = \"${bytes}\";\n")
  target_sources(corpus-tools_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()

set(script dom view theme copy tables filter bugs main)
list(TRANSFORM script REPLACE "(.+)" "report/script/\\1.js")
cg_embed(page_js ${script})
cg_embed(page_css report/page.css)

cg_allow_includes(corpus-tools corpus-tools/commands)
cg_program(cgcorpus bin main.c)
target_link_libraries(cgcorpus PRIVATE corpus-tools_commands)
