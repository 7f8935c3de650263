cg_library(import USES worker/lib/clang)
cg_library(experiments USES coordinator/lib/store)
cg_library(upstream USES corpus-tools/experiments worker/lib/clang)
cg_library(filing USES coordinator/lib/listing)
cg_library(bisect USES coordinator/lib/catalog corpus-tools/experiments)
cg_library(cover USES coordinator/lib/catalog corpus-tools/experiments)
cg_library(commands USES corpus-tools/bisect corpus-tools/cover coordinator/lib/planning
           corpus-tools/experiments corpus-tools/filing
           corpus-tools/import coordinator/lib/report corpus-tools/upstream)

cg_allow_includes(corpus-tools corpus-tools/commands)
cg_program(cgcorpus bin main.c)
target_link_libraries(cgcorpus PRIVATE corpus-tools_commands)
