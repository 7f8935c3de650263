# Copied into the build tree too, which has the layout of an installation.
foreach(program cgsweep cgcorpus)
  configure_file(man/${program}.1 ${PROJECT_BINARY_DIR}/share/man/man1/${program}.1 COPYONLY)
  configure_file(completion.bash
                 ${PROJECT_BINARY_DIR}/share/bash-completion/completions/${program} COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man ${PROJECT_BINARY_DIR}/share/bash-completion
        DESTINATION share)
install(DIRECTORY ./ DESTINATION share/doc/cgsweep FILES_MATCHING PATTERN *.md PATTERN *.png
        PATTERN man EXCLUDE)
