cg_library(import USES proto/settings worker/lib/corpus worker/lib/exec)
cg_library(experiments USES coordinator/lib/store)
cg_library(filing USES coordinator/lib/listing)
cg_library(report USES coordinator/lib/listing)
cg_library(commands USES coordinator/lib/planning corpus-tools/experiments corpus-tools/filing
           corpus-tools/import corpus-tools/report)

# The page's style sheet and script become the C strings cg_page_css and cg_page_js.
foreach(kind css js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.${kind})
  file(READ report/page.${kind} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  file(GENERATE OUTPUT page_${kind}.c CONTENT "const char cg_page_${kind}[] = \"${bytes}\";\n")
  target_sources(corpus-tools_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_${kind}.c)
endforeach()

cg_allow_includes(corpus-tools corpus-tools/commands)
cg_program(cgcorpus bin main.c)
target_link_libraries(cgcorpus PRIVATE corpus-tools_commands)
