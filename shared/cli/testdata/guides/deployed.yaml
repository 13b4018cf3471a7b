Parameters:
  EnvType: {Type: String, Default: dev}
Resources:
  Web:
    Type: AWS::EC2::Instance
    Properties: {InstanceType: m6i.large}
