#!/bin/bash
# Records the GPU reports in this folder: record.sh OUTPUT_FOLDER, on a machine with a GPU, the CUDA Toolkit,
# Nsight Compute, Nsight Systems and Open MPI. Reports are never edited; a changed program means recording again.
mkdir -p "$1" /tmp/programs && out=$(realpath "$1") || exit
cp "$(dirname "$0")"/../programs/{checked,profiled,fault}.cu /tmp/programs && cd /tmp/programs || exit
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

for program in checked profiled fault; do
  nvcc -arch=native -g -G $program.cu -o $program &
  nvcc -arch=native -g -lineinfo $program.cu -o $program-lines &
  nvcc -arch=native $program.cu -o $program-plain &
done
{
  nvidia-smi --query-gpu=name,driver_version --format=csv,noheader
  for tool in nvcc compute-sanitizer ncu nsys mpirun; do echo "$tool: $($tool --version | grep -m1 -E '[0-9]+\.[0-9]+')"; done
  sha256sum checked.cu profiled.cu fault.cu
} > "$out/provenance.txt"
wait

# sanitize NAME ARGUMENTS... keeps what the tool printed and the XML that it saved.
sanitize() { timeout 25 compute-sanitizer --max-connections 64 --xml --save "$out/$1.xml" "${@:2}" > "$out/$1.txt" 2>&1; }
for mode in loop misaligned shared heap api leak clean; do sanitize $mode --leak-check full ./checked $mode & done
timeout 25 compute-sanitizer --max-connections 64 --save "$out/loop.sav" ./checked loop > /dev/null &
timeout 25 compute-sanitizer --max-connections 64 /bin/true > "$out/no-cuda.txt" &
sanitize memcheck-plain ./fault-plain scatter &
sanitize overrun --padding 256 ./checked-lines overrun &
sanitize assert ./fault assert &
sanitize race --tool racecheck ./checked race &
sanitize race-plain --tool racecheck ./checked-plain race &
sanitize hazards --tool racecheck --racecheck-report all --print-limit 6 ./fault race &
sanitize unset --tool initcheck --print-limit 5 ./checked unset &
sanitize unset-copy --tool initcheck --kernel-name-exclude kns=shift --print-limit 5 ./checked unset &
sanitize unused --tool initcheck --track-unused-memory ./checked clean &
sanitize sync --tool synccheck ./checked sync &
sanitize long-paths --strip-paths no --backtrace-short no --demangle no ./fault scatter &
mkdir -p "$out/ranks"
timeout 25 mpirun --oversubscribe --tag-output -np 3 compute-sanitizer --max-connections 64 --leak-check full --xml \
  --save "$out/ranks/rank%q{OMPI_COMM_WORLD_RANK}.xml" ./checked ranks > "$out/ranks.txt" 2>&1 &
wait

profile() { timeout 25 ncu --clock-control none "$@"; }
sections=(--set basic --section SourceCounters)
{
  profile "${sections[@]}" -f -o "$out/profiled" ./profiled-lines
  profile "${sections[@]}" -f -o "$out/profiled-debug" ./profiled
  profile "${sections[@]}" -f -o "$out/profiled-plain" ./profiled-plain
  profile ./profiled-lines > "$out/profiled-ncu.txt"
}
timeout 25 nsys profile --trace cuda --sample none --cpuctxsw none -f true -o "$out/profiled" ./profiled-lines

cd "$out" || exit
ncu --import profiled.ncu-rep --csv --page raw | gzip -9n > profiled-raw.csv.gz
ncu --import profiled.ncu-rep --csv --page source --print-source cuda,sass | gzip -9n > profiled-source.csv.gz
ncu --import profiled.ncu-rep --print-summary per-kernel > profiled-summary.txt
xz -9 ./*.ncu-rep
summaries=cuda_gpu_kern_sum,cuda_gpu_mem_time_sum,cuda_gpu_mem_size_sum
nsys stats -q --force-export true --report cuda_api_sum,$summaries profiled.nsys-rep > profiled-nsys.txt
nsys stats -q --force-export true --report $summaries --format csv profiled.nsys-rep > profiled-nsys.csv
# The capture holds the machine's whole environment.
rm profiled.nsys-rep profiled.sqlite
