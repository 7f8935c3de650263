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

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.56)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(HIREDIS REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)

# What every folder's headers speak in: GLib and Jansson types.
add_library(cg_common INTERFACE)
target_link_libraries(cg_common INTERFACE PkgConfig::GLIB PkgConfig::JANSSON Threads::Threads m)
if(CGSWEEP_FUZZ)
  target_compile_options(cg_common INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(CGSWEEP_SANITIZE OR CGSWEEP_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(cg_common INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_link_options(cg_common INTERFACE ${sanitizers})
endif()

# cg_allow_includes(FOLDER USED...): FOLDER may include from each USED folder, and from whatever those
# may. A folder must be declared before it is used, so no circle can form. Lint checks every
# #include against the list that this writes.
file(WRITE ${PROJECT_BINARY_DIR}/allowed-includes "")
function(cg_allow_includes folder)
  set(allowed ${folder})
  foreach(used ${ARGN})
    get_property(theirs GLOBAL PROPERTY CG_ALLOWED_${used})
    if(NOT theirs)
      message(FATAL_ERROR "${folder} uses ${used}, which is not declared before it")
    endif()
    list(APPEND allowed ${theirs})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_property(GLOBAL PROPERTY CG_ALLOWED_${folder} ${allowed})
  string(REPLACE ";" " " line "${allowed}")
  file(APPEND ${PROJECT_BINARY_DIR}/allowed-includes "${line}\n")
endfunction()

# cg_library(SUBFOLDER [EXCEPT FILE...] [USES FOLDER...] [LINKS LIBRARY...]): the C files of a
# folder. Its target is its path from the project's root, with _ for /.
function(cg_library subfolder)
  cmake_parse_arguments(arg "" "" "EXCEPT;USES;LINKS" ${ARGN})
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/${subfolder})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${path})
  cg_allow_includes(${folder} ${arg_USES})
  string(REPLACE / _ name ${folder})
  string(REPLACE / _ used "${arg_USES}")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${path} ${path}/*.c)
  list(REMOVE_ITEM sources "" ${arg_EXCEPT})
  if(sources)
    list(TRANSFORM sources PREPEND ${subfolder}/)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC cg_common ${used} PRIVATE ${arg_LINKS})
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${used})
  endif()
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
install(FILES CHANGELOG.md DESTINATION share/doc/cgsweep)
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
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/debian-package.cmake)
include(CPack)
