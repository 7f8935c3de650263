cg_library(cg_report USES cg_catalog cg_store cg_proto)

# The page's style sheet and script become the C strings cg_page_css and cg_page_js.
foreach(kind css js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.${kind})
  file(READ page.${kind} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  file(GENERATE OUTPUT page_${kind}.c CONTENT "const char cg_page_${kind}[] = \"${bytes}\";\n")
  target_sources(cg_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_${kind}.c)
endforeach()
