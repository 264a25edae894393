find_package(GTest REQUIRED)

# Tests spend their time in the library, so they are compiled for compile speed.
add_compile_options(-O0 -Wall)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
serac_batches(test_support)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC serac serac_dependencies GTest::gmock)
set_source_files_properties(support/folders.cpp
  PROPERTIES COMPILE_DEFINITIONS SERAC_PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")

# One program, FOLDER_test, for each folder that holds C++ tests.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
add_custom_target(test_programs)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  serac_batches(${folder}_test)
  target_link_libraries(${folder}_test PRIVATE test_support GTest::gmock_main)
  if(folder MATCHES "^(sql|load|model)$")
    target_link_libraries(${folder}_test PRIVATE serac_sql)
  elseif(folder MATCHES "^(ingest|follow|simulation)$")
    target_link_libraries(${folder}_test PRIVATE serac_streams)
  endif()
  add_dependencies(test_programs ${folder}_test)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endforeach()

# The simulation shows that it notices when one of these functions is taken out. The linker can only
# redirect calls that come from another object file.
set_source_files_properties(../src/commit/conflicts.cpp ../src/maintain/carry_over.cpp
  DIRECTORY .. PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(definition
    SERAC_CONFLICT_CHECK=_ZN5serac19check_for_conflictsERKNS_12SnapshotEditERKNS_13TableMetadataERKNS_10TableStateE
    SERAC_CARRY_OVER=_ZN5serac11find_copiesERKNS_10ScanSourceERKNS_14RewrittenGroupESt6vectorINS_8ScanTaskESaIS7_EERSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt10shared_ptrINS_11PositionSetEESt4lessIvESaISt4pairIKSG_SJ_EEE
    SERAC_SUBTRACT=_ZN5serac14ReachableFiles8subtractERKS0_)
  string(REGEX MATCH "(.*)=(.*)" parts ${definition})
  target_link_options(simulation_test PRIVATE LINKER:--wrap=${CMAKE_MATCH_2})
  set_property(SOURCE simulation/simulation_test.cpp
    APPEND PROPERTY COMPILE_DEFINITIONS ${CMAKE_MATCH_1}="${CMAKE_MATCH_2}")
endforeach()
