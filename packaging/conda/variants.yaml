cxx_compiler: [gxx]
cxx_compiler_version: ["16.2"]
# Child processes are started with posix_spawn_file_actions_addclosefrom_np().
c_stdlib: [sysroot]
c_stdlib_version: ["2.34"]
