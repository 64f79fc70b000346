# Fails if the kernels of one instruction set define a function that another set could define too.
# The linker would keep either copy for both.
list(FILTER OBJECTS EXCLUDE REGEX "cmake_pch")
execute_process(COMMAND ${NM} --defined-only ${OBJECTS}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [WT] [^\n]*" functions "${symbols}")
if(NOT functions)
  message(FATAL_ERROR "found no kernels for ${ISA}")
endif()
# In mangled form: the set's own namespaces, and `run<Isa>`.
list(FILTER functions EXCLUDE REGEX "[0-9]${ISA}|xsimd_${ISA}|3runIL")
# Emitted by Clang wherever a destructor may run during unwinding; it only calls std::terminate.
list(FILTER functions EXCLUDE REGEX "__clang_call_terminate")
if(functions)
  list(REMOVE_DUPLICATES functions)
  list(JOIN functions "\n" functions)
  message(FATAL_ERROR "the ${ISA} kernels share these functions:\n${functions}")
endif()
