<?xml version="1.0" encoding="UTF-8"?>
<!-- The Fast DDS profile of Motorium's nodes and clients. A participant sends its first announcement
     before it starts to receive, so on a busy host it drops the replies. It then discovers nothing
     until its peers announce themselves again, which by default takes up to 3 s. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="motorium" is_default_profile="true">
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
    </rtps>
  </participant>
</profiles>
