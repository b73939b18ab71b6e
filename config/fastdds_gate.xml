<?xml version="1.0" encoding="UTF-8"?>
<!-- The safety gate's Fast DDS profile on hardware: every datagram fits one Ethernet or Wi-Fi frame.
     Linux keeps the IP fragments of an incomplete datagram for 30 s. On a lossy link they would fill
     its buffer, and the robot would then receive no trajectory. The announcements are those of
     fastdds.xml, since a process loads only one profile. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="motorium_gate" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
          <initialAnnouncements>
            <count>25</count>
            <period><sec>0</sec><nanosec>150000000</nanosec></period>
          </initialAnnouncements>
        </discovery_config>
      </builtin>
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.max_message_size</name>
            <value>1400</value>
          </property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
</profiles>
