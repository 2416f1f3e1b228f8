# shellcheck shell=ash
# Runs one job, as the rest of the guest's init. Its command is in "$@", and the host's settings are in variables.
# It tells the host `began`, `status N`, `memory` and `ended` on descriptor 3. The job's input and output are on 4.

# Whether each process that is left is one of the system's programs that wait to be asked, and no other has started.
jobs_are_done() {
  read -r -d '' before <$job/cgroup.procs || true
  for each in $before; do
    read -r _ name state _ </proc/$each/stat || return 1
    name=${name#?} && name=${name%?}
    case " $idle " in *" $name "*) ;; *) return 1 ;; esac
    [ "$state" = S ] && [ /proc/$each/exe -ef "/system/usr/bin/$name" ] || return 1
    if tr '\0' '\n' </proc/$each/environ | grep -q ^LD_; then return 1; fi
  done 2>/dev/null
  read -r -d '' after <$job/cgroup.procs || true
  [ "$before" = "$after" ]
}

mount -a -T /system/job/fstab
echo "$memory" >$job/memory.max
echo "$processes" >$job/pids.max
cat /output >&4 &
copying=$!
echo began >&3
status=0
(
  echo 0 >$job/cgroup.procs
  ulimit -c 0 && ulimit -n 256 && ulimit -f "$blocks"
  if [ -z "$has_input" ]; then exec 4</dev/null; fi
  exec env -i "$@" <&4 >/output 2>&1 3>&- 4>&-
) || status=$?
echo "status $status" >&3
until jobs_are_done; do usleep 50000; done
echo 1 >$job/cgroup.kill
wait $copying
printf '\377end of output\377' >&4
while read -r event count; do
  if [ "$event" = oom_kill ] && [ "$count" != 0 ]; then echo memory >&3; fi
done <$job/memory.events
# What was sent must reach the host before it ends the guest. The ping queues behind any other packet.
while grep -qE '^ *[0-9]+: [^ ]+ [^ ]+ .. 0*[1-9A-F]' /proc/net/tcp; do usleep 20000; done
ping -q -c 1 -W 600 127.0.0.1 >/dev/null
sync
echo ended >&3
read -r _ <&3
