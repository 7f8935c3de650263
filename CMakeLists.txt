cmake_minimum_required(VERSION 3.16)
project(cgsweep VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A crash-corpus grid for LLVM")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(CGSWEEP_WERROR "Treat compiler warnings as errors" OFF)
option(CGSWEEP_SANITIZE "Build with ASan and UBSan" OFF)
option(CGSWEEP_FUZZ "Build tests/fuzz with libFuzzer, ASan and UBSan (needs clang)" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${CGSWEEP_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE CG_VERSION="${PROJECT_VERSION}"
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56)
include_directories(${PROJECT_SOURCE_DIR})
# One group, so that the folders' static libraries link in any order.
string(REPLACE "<LINK_LIBRARIES>" "-Wl,--start-group <LINK_LIBRARIES> -Wl,--end-group"
       CMAKE_C_LINK_EXECUTABLE "${CMAKE_C_LINK_EXECUTABLE}")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.56)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(HIREDIS REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)

# What every folder's headers speak in: GLib and Jansson types.
add_library(cg_base INTERFACE)
target_link_libraries(cg_base INTERFACE PkgConfig::GLIB PkgConfig::JANSSON Threads::Threads m)
if(CGSWEEP_FUZZ)
  target_compile_options(cg_base INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(CGSWEEP_SANITIZE OR CGSWEEP_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(cg_base INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_link_options(cg_base INTERFACE ${sanitizers})
endif()

# cg_library(NAME [EXCEPT FILE...] [USES LIBRARY...]): the C files of the current folder.
function(cg_library name)
  cmake_parse_arguments(arg "" "" "EXCEPT;USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  list(REMOVE_ITEM sources "" ${arg_EXCEPT})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PRIVATE cg_base ${arg_USES})
  set_property(GLOBAL APPEND PROPERTY CG_LIBRARIES ${name})
endfunction()

# cg_program(NAME FOLDER SOURCE...). The build tree has the layout of an installation, because
# the programs find each other by relative path.
function(cg_program name folder)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${name} RUNTIME DESTINATION ${folder})
endfunction()

add_subdirectory(proto)
add_subdirectory(worker)
add_subdirectory(coordinator)
add_subdirectory(corpus-tools)
add_subdirectory(slurm)
add_subdirectory(docs)

install(DIRECTORY examples DESTINATION share/cgsweep FILES_MATCHING PATTERN *.ll)
install(FILES LICENSE DESTINATION share/doc/cgsweep RENAME copyright)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The cgsweep project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "Compiles a corpus of LLVM IR for every backend, on one machine or a
cluster, and turns the failures into a short list of distinct bugs,
each with a small reproducer.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, redis-server, \
llvm-22 | llvm-21 | llvm-20 | llvm-19 | llvm-18 | llvm-17 | llvm-16 | llvm-15")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, g++, slurm-client")
include(CPack)
