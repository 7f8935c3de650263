cg_library(cg_corpus USES cg_proto PkgConfig::ARCHIVE)
