add_subdirectory(store)

add_subdirectory(catalog)

