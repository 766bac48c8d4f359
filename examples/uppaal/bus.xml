<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE nta PUBLIC '-//Uppaal Team//DTD Flat System 1.1//EN' 'http://www.it.uu.se/research/group/darts/uppaal/flat-1_2.dtd'>
<nta>
	<declaration>// Sensors share a bus, which an arbiter grants in the order of their requests.
// Try N = 4, or take `urgent` away: a reading may then miss its deadline.
const int N = 3;
const int PERIOD = 20;
const int FRAME = 4;
const int DEADLINE = 12;

typedef int[0, N - 1] id_t;

chan request[N], release;
urgent chan grant[N];</declaration>
	<template>
		<name>Sensor</name>
		<parameter>const id_t id</parameter>
		<declaration>clock age, busy;</declaration>
		<location id="id0" x="0" y="0">
			<name x="-17" y="-34">Idle</name>
		</location>
		<location id="id1" x="221" y="0">
			<name x="196" y="-34">Waiting</name>
		</location>
		<location id="id2" x="221" y="136">
			<name x="238" y="119">Sending</name>
			<label kind="invariant" x="238" y="136">busy &lt;= FRAME</label>
		</location>
		<init ref="id0"/>
		<transition>
			<source ref="id0"/>
			<target ref="id1"/>
			<label kind="guard" x="59" y="-42">age &gt;= PERIOD</label>
			<label kind="synchronisation" x="59" y="-25">request[id]!</label>
			<label kind="assignment" x="59" y="4">age = 0</label>
		</transition>
		<transition>
			<source ref="id1"/>
			<target ref="id2"/>
			<label kind="synchronisation" x="229" y="46">grant[id]?</label>
			<label kind="assignment" x="229" y="63">busy = 0</label>
		</transition>
		<transition>
			<source ref="id2"/>
			<target ref="id0"/>
			<label kind="guard" x="59" y="97">busy &gt;= 2</label>
			<label kind="synchronisation" x="59" y="114">release!</label>
			<nail x="0" y="136"/>
		</transition>
	</template>
	<template>
		<name>Arbiter</name>
		<declaration>id_t queue[N];
int[0, N] length;

void append(id_t sensor) {
    queue[length++] = sensor;
}

void shift() {
    for (i : int[1, N - 1]) {
        queue[i - 1] = queue[i];
    }
    queue[N - 1] = 0;
    length--;
}</declaration>
		<location id="id3" x="0" y="0">
			<name x="-51" y="-8">Free</name>
		</location>
		<location id="id4" x="221" y="0">
			<name x="238" y="-8">Taken</name>
		</location>
		<location id="id5" x="110" y="93">
			<name x="85" y="110">Released</name>
			<committed/>
		</location>
		<init ref="id3"/>
		<transition>
			<source ref="id3"/>
			<target ref="id3"/>
			<label kind="select" x="-34" y="-110">s : id_t</label>
			<label kind="synchronisation" x="-34" y="-93">request[s]?</label>
			<label kind="assignment" x="-34" y="-76">append(s)</label>
			<nail x="-25" y="-55"/>
			<nail x="25" y="-55"/>
		</transition>
		<transition>
			<source ref="id4"/>
			<target ref="id4"/>
			<label kind="select" x="187" y="-110">s : id_t</label>
			<label kind="synchronisation" x="187" y="-93">request[s]?</label>
			<label kind="assignment" x="187" y="-76">append(s)</label>
			<nail x="196" y="-55"/>
			<nail x="246" y="-55"/>
		</transition>
		<transition>
			<source ref="id3"/>
			<target ref="id4"/>
			<label kind="guard" x="59" y="-21">length &gt; 0</label>
			<label kind="synchronisation" x="59" y="4">grant[queue[0]]!</label>
		</transition>
		<transition>
			<source ref="id4"/>
			<target ref="id5"/>
			<label kind="synchronisation" x="174" y="46">release?</label>
		</transition>
		<transition>
			<source ref="id5"/>
			<target ref="id3"/>
			<label kind="assignment" x="0" y="46">shift()</label>
		</transition>
	</template>
	<system>system Sensor, Arbiter;</system>
	<queries>
		<query>
			<formula>A[] (sum (i : id_t) Sensor(i).Sending) &lt;= 1</formula>
			<comment>One sensor sends at a time.</comment>
		</query>
		<query>
			<formula>A[] forall (i : id_t) Sensor(i).Sending imply Sensor(i).age &lt;= DEADLINE</formula>
			<comment>Each reading is sent by its deadline.</comment>
		</query>
		<query>
			<formula>A[] not deadlock</formula>
			<comment/>
		</query>
		<query>
			<formula>Sensor(0).Waiting --&gt; Sensor(0).Sending</formula>
			<comment>A request is granted.</comment>
		</query>
		<query>
			<formula>sup{Sensor(0).Waiting}: Sensor(0).age</formula>
			<comment>The longest wait for the bus.</comment>
		</query>
	</queries>
</nta>
