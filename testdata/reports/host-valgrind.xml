<?xml version="1.0"?>

<valgrindoutput>

<protocolversion>4</protocolversion>
<protocoltool>memcheck</protocoltool>

<preamble>
  <line>Memcheck, a memory error detector</line>
  <line>Copyright (C) 2002-2022, and GNU GPL'd, by Julian Seward et al.</line>
  <line>Using Valgrind-3.19.0 and LibVEX; rerun with -h for copyright info</line>
  <line>Command: ./bugs freed</line>
</preamble>

<pid>14066</pid>
<ppid>14037</ppid>
<tool>memcheck</tool>

<args>
  <vargv>
    <exe>/usr/bin/valgrind.bin</exe>
    <arg>--xml=yes</arg>
    <arg>--xml-file=host-valgrind.xml</arg>
  </vargv>
  <argv>
    <exe>./bugs</exe>
    <arg>freed</arg>
  </argv>
</args>

<status>
  <state>RUNNING</state>
  <time>00:00:00:00.047 </time>
</status>

<error>
  <unique>0x0</unique>
  <tid>1</tid>
  <kind>InvalidRead</kind>
  <what>Invalid read of size 4</what>
  <stack>
    <frame>
      <ip>0x1093EF</ip>
      <obj>/tmp/host/bugs</obj>
      <fn>main</fn>
      <dir>/tmp/host</dir>
      <file>host_bugs.cpp</file>
      <line>30</line>
    </frame>
  </stack>
  <auxwhat>Address 0x4a41040 is 0 bytes inside a block of size 32 free'd</auxwhat>
  <stack>
    <frame>
      <ip>0x484417B</ip>
      <obj>/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so</obj>
      <fn>free</fn>
    </frame>
    <frame>
      <ip>0x1093D0</ip>
      <obj>/tmp/host/bugs</obj>
      <fn>main</fn>
      <dir>/tmp/host</dir>
      <file>host_bugs.cpp</file>
      <line>29</line>
    </frame>
  </stack>
  <auxwhat>Block was alloc'd at</auxwhat>
  <stack>
    <frame>
      <ip>0x48417B4</ip>
      <obj>/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x109264</ip>
      <obj>/tmp/host/bugs</obj>
      <fn>main</fn>
      <dir>/tmp/host</dir>
      <file>host_bugs.cpp</file>
      <line>17</line>
    </frame>
  </stack>
</error>


<status>
  <state>FINISHED</state>
  <time>00:00:00:00.765 </time>
</status>

<errorcounts>
  <pair>
    <count>1</count>
    <unique>0x0</unique>
  </pair>
</errorcounts>

<suppcounts>
</suppcounts>

</valgrindoutput>

