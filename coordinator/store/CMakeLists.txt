cg_library(cg_store EXCEPT keeper.c USES cg_proto PkgConfig::HIREDIS)

pkg_check_modules(HIREDIS_SSL QUIET IMPORTED_TARGET hiredis_ssl openssl)
if(HIREDIS_SSL_FOUND)
  target_compile_definitions(cg_store PRIVATE CG_HAVE_TLS)
  target_link_libraries(cg_store PRIVATE PkgConfig::HIREDIS_SSL)
endif()

cg_program(cgsweep-keeper libexec/cgsweep keeper.c)
target_link_libraries(cgsweep-keeper PRIVATE cg_base)
