"""Plain Cascade R-CNN: VGG-16, and one level with no pyramid. No ImageNet weights fit its widths."""

imagenet = None
model = dict(
    backbone=dict(_delete_=True, type="SlimVgg"),
    neck=[dict(type="ChannelMapper", in_channels=[160], out_channels=64, kernel_size=1, norm_cfg=dict(type="BN"))],
    rpn_head=dict(anchor_generator=dict(scales=[1.1, 1.7, 2.6, 4], strides=[16])),
    roi_head=dict(bbox_roi_extractor=dict(featmap_strides=[16])),
)
