cg_library(cg_reduce EXCEPT client.c USES cg_exec cg_retarget cg_corpus cg_crash cg_proto)

# Started for every candidate, so it links nothing but the C library.
cg_program(cgsweep-reduce-test libexec/cgsweep client.c)
