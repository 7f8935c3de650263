add_subdirectory(crash)

add_subdirectory(corpus)

add_subdirectory(retarget)

add_subdirectory(runner)

add_subdirectory(exec)

# add_subdirectory(reduce)

