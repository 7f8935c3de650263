# The fields of the Debian package. cpack reads this file, so a plain build does not wait for apt.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, g++, git, slurm-client")

# Any LLVM will do. apt installs the first that it has: the newest known here, or else its default.
execute_process(COMMAND apt-cache pkgnames llvm- COMMAND grep -xE "llvm-[0-9]+" COMMAND sort -rV
                OUTPUT_VARIABLE llvm_packages)
string(REPLACE "\n" " | " llvm_packages "${llvm_packages}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, redis-server, ${llvm_packages}llvm")
