# Matches the machine's GPUs, or the user's choice, to what the CUDA compiler can build. Left to itself, CMake
# calls a compiler broken when it is given an architecture that it does not know.

# The compiler's architectures, oldest first. Empty if it does not tell, as clang does not.
function(marchkit_known_architectures result)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE listing ERROR_QUIET)
  string(REGEX MATCHALL "compute_[0-9]+" known "${listing}")
  list(TRANSFORM known REPLACE "compute_" "")
  list(REMOVE_DUPLICATES known)
  list(SORT known COMPARE NATURAL)
  set(${result} "${known}" PARENT_SCOPE)
endfunction()

# The machine's architectures, such as 90. "native" fails without a GPU, so this asks the driver.
function(marchkit_present_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE listing ERROR_QUIET)
  # Only whole lines count, since a complaint about the driver holds version numbers too.
  string(REGEX MATCHALL "[^\r\n]+" present "${listing}")
  list(TRANSFORM present STRIP)
  list(FILTER present INCLUDE REGEX "^[0-9]+\\.[0-9]$")
  list(TRANSFORM present REPLACE "\\." "")
  list(REMOVE_DUPLICATES present)
  set(${result} "${present}" PARENT_SCOPE)
endfunction()

# The newest of `known` that is no newer than a GPU, whose driver can therefore load its PTX. Empty if none is.
function(marchkit_nearest_architecture result gpu known)
  set(nearest "")
  foreach(architecture IN LISTS known)
    if(architecture LESS_EQUAL gpu)
      set(nearest ${architecture})
    endif()
  endforeach()
  set(${result} "${nearest}" PARENT_SCOPE)
endfunction()

# Stops at an architecture that the user chose and the compiler lacks. Words such as "all" are left to CMake.
function(marchkit_check_architectures chosen)
  marchkit_known_architectures(known)
  foreach(entry IN LISTS chosen)
    string(REGEX MATCH "^[0-9]+" number "${entry}")
    if(known AND number AND NOT number IN_LIST known)
      marchkit_nearest_architecture(nearest ${number} "${known}")
      set(advice "Use an older CUDA Toolkit, or -DMARCHKIT_CUDA=OFF for the CPU.")
      if(nearest)
        set(advice "Use a CUDA Toolkit that knows it, or choose ${nearest}-virtual: that GPU can load its PTX.")
      endif()
      message(FATAL_ERROR "marchkit: CMAKE_CUDA_ARCHITECTURES or CUDAARCHS asks for sm_${number}, which "
                          "${CMAKE_CUDA_COMPILER} cannot build for. ${advice}")
    endif()
  endforeach()
endfunction()

# A value for CMAKE_CUDA_ARCHITECTURES that serves as many of the machine's GPUs as can be served. It is empty
# if the machine has GPUs and all are too old for the compiler.
function(marchkit_choose_architectures result)
  marchkit_present_architectures(present)
  if(NOT present)
    # sm_75 carries PTX that any newer GPU can load.
    set(${result} 75 PARENT_SCOPE)
    return()
  endif()

  marchkit_known_architectures(known)
  set(chosen "")
  foreach(gpu IN LISTS present)
    marchkit_nearest_architecture(nearest ${gpu} "${known}")
    if(NOT known OR gpu IN_LIST known)
      list(APPEND chosen ${gpu})
    elseif(nearest)
      message(STATUS "marchkit: this nvcc does not know sm_${gpu}, so that GPU gets PTX for compute_${nearest}, "
                     "which its driver compiles when a program starts")
      # A plain number brings its PTX along.
      if(NOT nearest IN_LIST present)
        list(APPEND chosen ${nearest}-virtual)
      endif()
    else()
      list(GET known 0 oldest)
      message(STATUS "marchkit: this nvcc starts at sm_${oldest}, so the sm_${gpu} GPU gets no code; "
                     "to use it, set CUDACXX to an older toolkit's nvcc")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  set(${result} "${chosen}" PARENT_SCOPE)
endfunction()
