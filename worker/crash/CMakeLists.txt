# stdc++ is for __cxa_demangle alone.
cg_library(cg_crash USES cg_proto stdc++)
