find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(serac_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN serac)
serac_sources(serac_python ${CMAKE_CURRENT_SOURCE_DIR}/binding)
set_source_files_properties(binding/gil.cpp
  PROPERTIES COMPILE_OPTIONS -fno-exceptions SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(serac_python PRIVATE serac_sql)
target_link_options(serac_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(serac_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY serac)

set(bundled serac/lib serac/licenses serac/_native.abi3.so)
if(SKBUILD)
  install(TARGETS serac_python DESTINATION serac)
  serac_bundle(${bundled})
else()
  # So that build/python holds what the wheel does, to import from.
  serac_bundler(command ${bundled})
  add_custom_command(TARGET serac_python POST_BUILD COMMAND ${command})
  file(GLOB sources CONFIGURE_DEPENDS serac/*.py)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/serac)
  foreach(source ${sources})
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${CMAKE_CURRENT_BINARY_DIR}/serac/${name} SYMBOLIC)
  endforeach()
endif()
