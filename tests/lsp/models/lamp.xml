<?xml version="1.0" encoding="utf-8"?>
<nta>
  <declaration>const int HOLD = 5;
typedef int[0, 1] id_t;
typedef struct { int[0, 3] presses; bool lit; } log_t;
log_t logs[id_t];
chan press[id_t];

void count(log_t &amp;entry) {
  if (entry.presses &lt; 3) entry.presses++;
  for (i : id_t) logs[i].lit = false;
  entry.lit = true;
}</declaration>
  <template>
    <name>Lamp</name>
    <parameter>const id_t id</parameter>
    <declaration>clock x;</declaration>
    <location id="id0" x="0" y="0"><name x="-10" y="-34">off</name></location>
    <location id="id1" x="170" y="0">
      <name x="160" y="-34">on</name>
      <label kind="invariant" x="160" y="17">x &lt;= HOLD</label>
    </location>
    <init ref="id0"/>
    <transition>
      <source ref="id0"/><target ref="id1"/>
      <label kind="synchronisation" x="34" y="-34">press[id]?</label>
      <label kind="assignment" x="34" y="-17">x = 0, count(logs[id])</label>
    </transition>
    <transition>
      <source ref="id1"/><target ref="id0"/>
      <label kind="guard" x="51" y="51"><![CDATA[x >= 2 && x <= HOLD]]></label>
      <nail x="85" y="51"/>
    </transition>
  </template>
  <template>
    <name>User</name>
    <location id="id2"/>
    <init ref="id2"/>
    <transition>
      <source ref="id2"/><target ref="id2"/>
      <label kind="select">which : id_t</label>
      <label kind="synchronisation">press[which]!</label>
    </transition>
  </template>
  <system>Guest = User();
system Lamp, Guest;</system>
  <queries>
    <query><formula>E&lt;&gt; Lamp(0).on &amp;&amp; Lamp(1).on</formula><comment>Both can be on.</comment></query>
  </queries>
</nta>
