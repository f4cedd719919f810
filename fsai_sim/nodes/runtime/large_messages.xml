<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS gives a sender 512 kB of shared memory. A larger image overwrites its own first
     fragments, which are sent again only at a heartbeat, seconds later. This adds no network transport. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_messages" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
