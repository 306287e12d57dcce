# ray-fold on AWS: a head that stays, and spot workers that come and go. See docs/cluster.md.
# Run `ray up cluster.yaml` from the top of the checkout.
cluster_name: ray-fold
max_workers: 16
idle_timeout_minutes: 5

# `ray up` makes a token in ~/.ray/auth_token if there is none, and copies it to every node.
auth_mode: token

# No security group is given, so Ray makes one that admits SSH and the cluster's own nodes, and nothing else.
provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  # One family of CPU throughout, so that a run is the same whichever nodes it meets. An m7a's vCPU is a whole core.
  head:
    # Half of its cores are left to Ray, the command and the board.
    resources: {CPU: 2}
    node_config:
      InstanceType: m7a.xlarge
      ImageId: &ubuntu resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 40, Encrypted: true}
  spot:
    min_workers: 0
    max_workers: 16
    resources: {CPU: 16}
    node_config:
      InstanceType: m7a.4xlarge
      ImageId: *ubuntu
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}

file_mounts:
  ~/ray-fold: .
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

# Every node gets the versions in uv.lock, Ray's among them. The head also needs Ray's job server and AWS's client.
setup_commands:
  - sudo apt-get -o DPkg::Lock::Timeout=300 update
  - sudo apt-get -o DPkg::Lock::Timeout=300 install --yes python3-venv
  - python3 -m venv ~/tools && ~/tools/bin/pip install uv
  - cd ~/ray-fold && ~/tools/bin/uv sync --frozen --no-dev --extra structure --extra cluster --python /usr/bin/python3
  - grep -q ray-fold ~/.bashrc || echo 'export PATH="$HOME/ray-fold/.venv/bin:$PATH" RAY_AUTH_MODE=token' >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
