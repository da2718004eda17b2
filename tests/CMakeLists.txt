joust_tests(contract contract/artifacts_test.cc contract/deployer_test.cc)
joust_tests(store_contract contract/backup_test.cc contract/jobs_test.cc contract/postgres_test.cc
            contract/shared_store_test.cc contract/store_test.cc contract/trials_test.cc
            contract/upgrade_test.cc contract/votes_test.cc contract/battle_search_test.cc)
joust_tests(cluster cluster/kubernetes_test.cc cluster/s3_test.cc)
joust_tests(fuzz fuzz/adapter.cc fuzz/character.cc fuzz/config.cc fuzz/property_test.cc
            fuzz/records.cc fuzz/safetensors.cc fuzz/target.cc fuzz/template.cc fuzz/tokenizer.cc
            fuzz/vocabulary.cc)
target_link_libraries(joust_fuzz_tests PRIVATE joust_arena joust_convert joust_engine)
joust_tests(support support/arithmetic.cc support/libllama.cc support/models.cc support/testing.cc
            support/tokenizers.cc)
target_sources(joust_support_tests PRIVATE support/emulated_amx.cc)
set_source_files_properties(support/arithmetic.cc support/emulated_amx.cc
                            PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(joust_support_tests PRIVATE joust_engine)
target_link_libraries(joust-tests PRIVATE GTest::gmock_main)
add_dependencies(joust-tests joust-worker)
